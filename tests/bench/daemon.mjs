// What the daemon adds to a proxied call, and what it costs while it is idle.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { BINARY } from "../interop/lib/home.mjs";
import { processMegabytes, treeCpuMicroseconds } from "./procfs.mjs";
import { timeCalls, timeEcho } from "./proxy.mjs";
import { fixture, inHome } from "./setup.mjs";
import { quantile } from "./timing.mjs";

const RUNS = 9;
const IDLE_SECONDS = 10;
/** A thread that ends takes its CPU time out of the sum, and idle ones end after 10 s. */
const SETTLE_SECONDS = 12;

/** The median microseconds of the call that the clients in `daily` make. */
function timeReadGraph(home, commandLine, server) {
  return timeCalls(home, commandLine, async (client) => {
    const result = await client.call(`${server}__read_graph`, {});
    assert.deepEqual(result.structuredContent.entities, []);
  });
}

function timeServersEcho(home, commandLine, server) {
  return timeEcho(home, commandLine, `${server}__echo`);
}

const CALLS = {
  "read_graph of server-memory": {
    server: { command: "mcp-server-memory", args: [] },
    time: timeReadGraph,
  },
  // An echo does next to nothing, so these show the cost of the way alone.
  "echo in Node": {
    server: {
      command: process.execPath,
      args: [join(import.meta.dirname, "echo-server.mjs")],
    },
    time: timeServersEcho,
  },
  "native echo": { server: fixture(), time: timeServersEcho },
};

/** The floor: one more process in each direction, which only copies bytes. */
function behindRelay({ command, args }) {
  const script = 'cat | "$@" | cat';
  return { command: "sh", args: ["-c", script, "sh", command, ...args] };
}

function compareCalls({ server, time }) {
  const servers = { plain: server, relayed: behindRelay(server) };
  return inHome(servers, async (home) => {
    home.onClose(() => home.ours("daemon", "stop"));
    await home.ours("daemon", "start");
    const proxy = [BINARY, "proxy"];
    const ownProxy = [...proxy, "--no-daemon"];
    const without = [];
    const relayed = [];
    const through = [];
    for (let run = 0; run < RUNS; run += 1) {
      without.push(await time(home, ownProxy, "plain"));
      relayed.push(await time(home, ownProxy, "relayed"));
      // Each gets a new process, since Node runs faster once it has compiled a server.
      await home.ours("daemon", "restart", "plain");
      through.push(await time(home, proxy, "plain"));
    }
    const withoutP50 = quantile(without, 0.5);
    const throughP50 = quantile(through, 0.5);
    return {
      "without p50, µs": withoutP50,
      "through p50, µs": throughP50,
      "through / without": throughP50 / withoutP50,
      "relay / without": quantile(relayed, 0.5) / withoutP50,
    };
  });
}

function measureIdle() {
  return inHome({ up: fixture() }, async (home) => {
    home.onClose(() => home.ours("daemon", "stop"));
    await home.ours("daemon", "start");
    const { pid } = (await home.ours("daemon", "status", "--json")).json;
    await timeEcho(home, [BINARY, "proxy"], "up__echo");

    await sleep(SETTLE_SECONDS * 1000);
    const cpuBefore = treeCpuMicroseconds(pid);
    await sleep(IDLE_SECONDS * 1000);
    const idleCpu = (treeCpuMicroseconds(pid) - cpuBefore) / IDLE_SECONDS;
    return {
      "idle CPU, µs a second": idleCpu,
      "the daemon's memory, MB": processMegabytes(pid),
    };
  });
}

export async function measureDaemonCost() {
  const rows = {};
  for (const [name, call] of Object.entries(CALLS)) {
    rows[name] = await compareCalls(call);
  }
  return { ...rows, "idle daemon": await measureIdle() };
}
