// Each cost at a usual size, and at about ten times that size.
import assert from "node:assert/strict";

import { BINARY } from "../interop/lib/home.mjs";
import { measureBridge } from "./bridge.mjs";
import { timeCommand, timeSet, timeStatus } from "./cli.mjs";
import { connectStdio, startProxyWithClients } from "./clients.mjs";
import { processMegabytes, treeCpuMicroseconds } from "./procfs.mjs";
import { fixture, inHome, registry } from "./setup.mjs";
import { medianMs } from "./timing.mjs";

function measureServers(count) {
  return inHome(registry(count), async (home) => ({
    "status, ms": await timeStatus(home, [BINARY]),
    "set, ms": await timeSet(home, [BINARY]),
  }));
}

function measureTools(count) {
  const servers = { s: fixture("tools", String(count)) };
  const lastTool = `s__t${count - 1}`;
  return inHome(servers, async (home) => ({
    "probe, ms": await timeCommand(home, [BINARY, "probe", "--json"], lastTool),
  }));
}

async function measureMessages(count) {
  const figures = await measureBridge([BINARY], count);
  return {
    "CPU, ms": (figures["CPU per message, µs"] * count) / 1000,
    "memory, MB": figures["memory after the messages, MB"],
  };
}

function measureClients(count) {
  return inHome(registry(1), async (home) => {
    const { proxy, clients } = await startProxyWithClients(home, count);
    async function callEcho(client) {
      const { result } = await client.call("s0__echo", { text: "hello" });
      assert.equal(result?.content[0].text, "hello");
    }
    const callAll = () => Promise.all(clients.map(callEcho));
    return {
      "one call each, ms": await medianMs(50, callAll),
      "memory, MB": processMegabytes(proxy.process.pid),
    };
  });
}

function measureSlowServers(count) {
  return inHome(registry(count, fixture("slow", "2000")), async (home) => ({
    "probe, ms": await medianMs(1, () => home.ours("probe")),
  }));
}

/** The first list of a proxy whose servers all have a stored catalog. */
function measureCatalogs(count) {
  return inHome(registry(count, fixture("tools", "20")), async (home) => {
    async function listAll() {
      const proxy = await connectStdio(home, [BINARY, "proxy", "--wait=600"]);
      const { tools } = await proxy.request("tools/list", {});
      assert.equal(tools.length, count * 20);
      await proxy.close();
    }
    // The round that warms up starts the servers, and stores their catalogs.
    return { "start, list and exit, ms": await medianMs(5, listAll) };
  });
}

function measureActivity(count) {
  return inHome(registry(1), async (home) => {
    const proxy = await connectStdio(home, [BINARY, "proxy"]);
    const cpuBefore = treeCpuMicroseconds(proxy.pid);
    for (let call = 0; call < count; call += 1) {
      await proxy.call("s0__echo", { text: "hello" });
    }
    const cpu = treeCpuMicroseconds(proxy.pid) - cpuBefore;
    await proxy.close();

    const activity = ["activity", "--json"];
    assert.equal((await home.ours(...activity)).json.length, count);
    return {
      "CPU of the proxy and its server, ms": cpu / 1000,
      "activity, ms": await timeCommand(home, [BINARY, ...activity], "echo"),
    };
  });
}

function measureSync(count) {
  return inHome(registry(count), async (home) => ({
    "first sync, ms": await medianMs(5, (round) =>
      home.ours("sync", "cursor", "--file", `cursor${round}.json`),
    ),
    "sync without a change, ms": await medianMs(5, () =>
      home.ours("sync", "cursor", "--file", "cursor0.json"),
    ),
  }));
}

const DIMENSIONS = [
  { of: "servers", sizes: [1000, 10_000], measure: measureServers },
  { of: "tools", sizes: [1000, 10_000], measure: measureTools },
  { of: "messages", sizes: [20_000, 200_000], measure: measureMessages },
  { of: "clients", sizes: [10, 100], measure: measureClients },
  { of: "stored catalogs", sizes: [20, 200], measure: measureCatalogs },
  { of: "recorded calls", sizes: [2000, 20_000], measure: measureActivity },
  { of: "synced servers", sizes: [100, 1000], measure: measureSync },
  {
    of: "servers that take 2 s to start",
    sizes: [1, 12],
    measure: measureSlowServers,
  },
];

export async function measureScale() {
  const rows = {};
  for (const { of, sizes, measure } of DIMENSIONS) {
    const [usualSize, tenfoldSize] = sizes;
    const usualFigures = await measure(usualSize);
    const tenfoldFigures = await measure(tenfoldSize);
    for (const [name, usual] of Object.entries(usualFigures)) {
      const tenfold = tenfoldFigures[name];
      const label = `${usualSize} and ${tenfoldSize} ${of}: ${name}`;
      rows[label] = { usual, tenfold, factor: tenfold / usual };
    }
  }
  return rows;
}
