// One tool call through a multiplexer, beside the same call made straight to the server.
import assert from "node:assert/strict";

import { connect, fixture, inHome, median } from "./support.mjs";

async function microseconds(home, command, tool) {
  const client = await connect(home, command);
  const call = async (round) =>
    assert.equal(
      (await client.call(tool, { text: `call ${round}` })).content[0].text,
      `call ${round}`,
    );
  return 1000 * (await median(2000, call).finally(client.close));
}

export const measureProxy = ([program]) =>
  inHome({ up: fixture() }, async (home) => {
    const isMcporter = program === "mcporter";
    if (isMcporter) {
      home.env.MCPORTER_CONFIG = home
        .write("mcporter.json", {
          imports: [],
          mcpServers: { up: { ...fixture(), lifecycle: "keep-alive" } },
        })
        .path("mcporter.json");
      home.onClose(() => home.run("mcporter", ["daemon", "stop"]));
    }
    return {
      "direct call p50, µs": await microseconds(
        home,
        [fixture().command],
        "echo",
      ),
      "proxied call p50, µs": await microseconds(
        home,
        [program, isMcporter ? "serve" : "proxy"],
        "up__echo",
      ),
    };
  });
