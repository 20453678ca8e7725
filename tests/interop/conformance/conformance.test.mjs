// The required scenarios of the official conformance suite. The client scenarios
// run through our runtime, and the server scenarios through our proxy.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer, request as httpRequest } from "node:http";
import { dirname, join } from "node:path";
import { describe, test } from "node:test";

import { BINARY, Home } from "../lib/home.mjs";
import { listen } from "../lib/mcp.mjs";
import { listenOnLoopback } from "../lib/processes.mjs";

const DRIVER =
  process.env.CONFORMANCE_DRIVER ??
  join(dirname(BINARY), "examples/conformance-driver");
const FIXTURE = join(import.meta.dirname, "fixture.mjs");
const REQUIREMENTS = join(
  process.env.OPENCLAW_REF,
  "node_modules/@modelcontextprotocol/conformance/requirements",
);

const VERSIONS = [
  {
    version: "2025-11-25",
    scenarioCounts: { client: 18, server: 30 },
    fixtureFlags: [],
  },
  {
    version: "2026-07-28",
    scenarioCounts: { client: 32, server: 37 },
    fixtureFlags: ["--stateless"],
  },
];

/** The names in the suite's YAML list for this role, `client` or `server`. */
function requiredScenarios(version, role) {
  const yaml = readFileSync(join(REQUIREMENTS, `${version}.yaml`), "utf8");
  const [, afterRole] = yaml.split(`\n${role}:\n`);
  const [list] = afterRole.split(/\n\w+:/);
  return Array.from(list.matchAll(/^\s*- (\S+)/gm), (match) => match[1]);
}

/**
 * The suite sends no token, so it talks to a relay that adds one. The Host and
 * Origin headers pass through unchanged. Returns the relay's URL.
 */
async function startTokenRelay(home, proxy) {
  const server = createServer((request, response) => {
    const forwarded = httpRequest(proxy.url, {
      method: request.method,
      headers: { ...request.headers, ...proxy.headers },
    });
    forwarded.on("response", (proxyResponse) => {
      response.writeHead(proxyResponse.statusCode, proxyResponse.headers);
      proxyResponse.pipe(response);
    });
    forwarded.on("error", () => response.destroy());
    response.on("close", () => forwarded.destroy());
    request.pipe(forwarded);
  });
  const port = await listenOnLoopback(server);
  home.onClose(() => {
    server.close();
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${port}/mcp`;
}

/** A scenario has passed if it made at least one check and none failed. */
function hasPassed(output, scenario) {
  const summary = `^✓ ${scenario}: [1-9]\\d* passed, 0 failed$`;
  return new RegExp(summary, "m").test(output);
}

for (const { version, scenarioCounts, fixtureFlags } of VERSIONS) {
  async function assertScenariosPass(home, role, flags) {
    const scenarios = requiredScenarios(version, role);
    assert.equal(scenarios.length, scenarioCounts[role]);

    const args = [role, "--requirements", version, ...flags];
    const { stdout, code } = await home.run("conformance", args);
    const failed = scenarios.filter((name) => !hasPassed(stdout, name));
    const report = `${failed}\n${stdout.slice(-6000)}`;
    assert.deepEqual(failed, [], report);
    assert.equal(code, 0, report);
  }

  describe(version, () => {
    test("every required client scenario passes", async (t) => {
      await assertScenariosPass(new Home(t), "client", ["--command", DRIVER]);
    });

    test("every required server scenario passes through the proxy", async (t) => {
      const fixture = { command: "node", args: [FIXTURE, ...fixtureFlags] };
      const home = new Home(t).withServers({ fixture });
      const proxy = await listen(home, ["proxy", "--no-prefix"]);
      const url = await startTokenRelay(home, proxy);
      await assertScenariosPass(home, "server", ["--url", url]);
    });
  });
}
