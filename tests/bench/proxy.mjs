// One tool call through a proxy, beside the same call straight to the server.
import assert from "node:assert/strict";

import { connectStdio } from "./clients.mjs";
import { fixture, inHome } from "./setup.mjs";
import { medianMs } from "./timing.mjs";

const ROUNDS = 2000;

/** The median microseconds of `call`, which gets the client and the round's number. */
export async function timeCalls(home, commandLine, call) {
  const client = await connectStdio(home, commandLine);
  try {
    return 1000 * (await medianMs(ROUNDS, (round) => call(client, round)));
  } finally {
    await client.close();
  }
}

/** The median microseconds of a call to an echo tool. */
export function timeEcho(home, commandLine, tool) {
  return timeCalls(home, commandLine, async (client, round) => {
    const text = `call ${round}`;
    const { content } = await client.call(tool, { text });
    assert.equal(content[0].text, text);
  });
}

/** mcporter has a config of its own, and keeps its servers in a daemon. */
export function configureMcporter(home, servers) {
  const mcpServers = {};
  for (const [name, server] of Object.entries(servers)) {
    mcpServers[name] = { ...server, lifecycle: "keep-alive" };
  }
  home.write("mcporter.json", { imports: [], mcpServers });
  home.env.MCPORTER_CONFIG = home.path("mcporter.json");
  home.onClose(() => home.run("mcporter", ["daemon", "stop"]));
}

export function measureProxy([program]) {
  return inHome({ up: fixture() }, async (home) => {
    let proxy = [program, "proxy"];
    if (program === "mcporter") {
      configureMcporter(home, { up: fixture() });
      proxy = [program, "serve"];
    }
    return {
      "direct call p50, µs": await timeEcho(home, [fixture().command], "echo"),
      "proxied call p50, µs": await timeEcho(home, proxy, "up__echo"),
    };
  });
}
