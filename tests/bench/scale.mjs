// Each cost at a usual size, and at about ten times that size.
import assert from "node:assert/strict";

import { BINARY } from "../interop/lib/home.mjs";
import { measureBridge } from "./bridge.mjs";
import { timeCommand, timeSet, timeStatus } from "./cli.mjs";
import { connectStdio, startProxyWithClients } from "./clients.mjs";
import { processMegabytes, treeMegabytes } from "./procfs.mjs";
import { fixture, inHome, registry } from "./setup.mjs";
import { medianMs } from "./timing.mjs";

function measureServers(count) {
  return inHome(registry(count), async (home) => {
    const proxy = await connectStdio(home, [BINARY, "proxy"]);
    const memory = treeMegabytes(proxy.pid);
    await proxy.close();
    return {
      "status, ms": await timeStatus(home, [BINARY]),
      "set, ms": await timeSet(home, [BINARY]),
      "memory of a proxy, MB": memory,
    };
  });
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

const DIMENSIONS = [
  { of: "servers", sizes: [1000, 10_000], measure: measureServers },
  { of: "tools", sizes: [1000, 10_000], measure: measureTools },
  { of: "messages", sizes: [20_000, 200_000], measure: measureMessages },
  { of: "clients", sizes: [10, 100], measure: measureClients },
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
