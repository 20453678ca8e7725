// The official suite's required scenarios: the client ones through our runtime, and the server ones through our proxy.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { dirname, join } from "node:path";
import { describe, test } from "node:test";

import { BINARY, Home } from "../lib/home.mjs";
import { listen } from "../lib/mcp.mjs";

const DRIVER =
  process.env.CONFORMANCE_DRIVER ??
  join(dirname(BINARY), "examples/conformance-driver");
const COUNTS = {
  "2025-11-25": { client: 18, server: 30 },
  "2026-07-28": { client: 32, server: 37 },
};

function required(version, role) {
  const listing = readFileSync(
    `${process.env.OPENCLAW_REF}/node_modules/@modelcontextprotocol/conformance/requirements/${version}.yaml`,
    "utf8",
  );
  const block = listing.split(`\n${role}:\n`)[1].split(/\n\w+:/)[0];
  return [...block.matchAll(/^\s*- (\S+)/gm)].map(([, name]) => name);
}

/** The suite sends no token, so this adds it. Host and Origin pass as they are. */
async function startRelay(home, { url, headers }) {
  const server = createServer((request, response) => {
    const onward = forward(
      url,
      { method: request.method, headers: { ...request.headers, ...headers } },
      (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward.on("error", () => response.destroy()));
    response.on("close", () => onward.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  home.onClose(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

async function runAll(home, version, role, ...args) {
  const run = await home.run("conformance", [
    role,
    "--requirements",
    version,
    ...args,
  ]);
  const scenarios = required(version, role);
  assert.equal(scenarios.length, COUNTS[version][role]);
  const unpassed = scenarios.filter(
    (name) =>
      !new RegExp(`^✓ ${name}: [1-9]\\d* passed, 0 failed$`, "m").test(
        run.stdout,
      ),
  );
  assert.deepEqual(
    [unpassed, run.code],
    [[], 0],
    `${unpassed}\n${run.stdout.slice(-6000)}`,
  );
}

for (const version of Object.keys(COUNTS)) {
  describe(version, () => {
    test("every required client scenario passes", (t) =>
      runAll(new Home(t), version, "client", "--command", DRIVER));

    test("every required server scenario passes through the proxy", async (t) => {
      const args = [
        join(import.meta.dirname, "fixture.mjs"),
        ...(version === "2026-07-28" ? ["--stateless"] : []),
      ];
      const home = new Home(t).withServers({
        fixture: { command: "node", args },
      });
      await runAll(
        home,
        version,
        "server",
        "--url",
        await startRelay(home, await listen(home, ["proxy", "--no-prefix"])),
      );
    });
  });
}
