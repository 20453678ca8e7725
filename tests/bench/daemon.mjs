// What the daemon adds to a proxied call, and what it costs while it is idle.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { BINARY } from "../interop/lib/home.mjs";
import { processMegabytes, treeCpuMicroseconds } from "./procfs.mjs";
import { timeEcho } from "./proxy.mjs";
import { fixture, inHome } from "./setup.mjs";
import { quantile } from "./timing.mjs";

const RUNS = 9;
const IDLE_SECONDS = 10;
/** A thread that ends takes its CPU time out of the sum, and idle ones end after 10 s. */
const SETTLE_SECONDS = 12;

const SERVERS = {
  node: {
    command: process.execPath,
    args: [join(import.meta.dirname, "echo-server.mjs")],
  },
  native: fixture(),
};

async function compareCalls(home, server) {
  const proxy = [BINARY, "proxy"];
  const tool = `${server}__echo`;
  const without = [];
  const through = [];
  for (let run = 0; run < RUNS; run += 1) {
    without.push(await timeEcho(home, [...proxy, "--no-daemon"], tool));
    // Both get a new process, since Node runs faster once it has compiled a server.
    await home.ours("daemon", "restart", server);
    through.push(await timeEcho(home, proxy, tool));
  }
  const withoutP50 = quantile(without, 0.5);
  const throughP50 = quantile(through, 0.5);
  return {
    [`${server} server: without the daemon p50, µs`]: withoutP50,
    [`${server} server: through the daemon p50, µs`]: throughP50,
    [`${server} server: through / without`]: throughP50 / withoutP50,
  };
}

export function measureDaemonCost() {
  return inHome(SERVERS, async (home) => {
    home.onClose(() => home.ours("daemon", "stop"));
    await home.ours("daemon", "start");
    const { pid } = (await home.ours("daemon", "status", "--json")).json;
    const nodeFigures = await compareCalls(home, "node");
    await home.ours("daemon", "restart", "node");
    const nativeFigures = await compareCalls(home, "native");

    await sleep(SETTLE_SECONDS * 1000);
    const cpuBefore = treeCpuMicroseconds(pid);
    await sleep(IDLE_SECONDS * 1000);
    const idleCpu = (treeCpuMicroseconds(pid) - cpuBefore) / IDLE_SECONDS;
    return {
      ...nodeFigures,
      ...nativeFigures,
      "idle CPU, µs a second": idleCpu,
      "the daemon's memory, MB": processMegabytes(pid),
    };
  });
}
