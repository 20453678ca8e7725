// The npm packages, as they are installed from their tarballs.
import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { BINARY, Home } from "../../lib/home.mjs";
import { peer } from "../../lib/mcp.mjs";

const MODULES = join(BINARY, "../..");
const PLATFORM_PACKAGE = readdirSync(MODULES).find((name) =>
  name.startsWith("openclaw-mcp-"),
);
const NATIVE_BINARY = join(MODULES, PLATFORM_PACKAGE, "openclaw-mcp");
/** The system's own Node usually lacks `execve`, so the command starts a child there. */
const SYSTEM_NODES = ["/usr/bin/node", "/usr/local/bin/node"];
const MEMORY = {
  command: process.execPath,
  args: [peer.resolve("@modelcontextprotocol/server-memory/dist/index.js")],
};

function manifestOf(name) {
  return JSON.parse(readFileSync(join(MODULES, name, "package.json"), "utf8"));
}

test("no package has a script, and only the platform's has native files", () => {
  const main = manifestOf("openclaw-mcp");
  const platform = manifestOf(PLATFORM_PACKAGE);
  assert.equal(main.scripts, undefined);
  assert.equal(platform.scripts, undefined);
  assert.equal(main.optionalDependencies[platform.name], platform.version);
  assert.deepEqual(platform.os, [process.platform]);
  assert.deepEqual(platform.cpu, [process.arch]);
  const files = readdirSync(join(MODULES, "openclaw-mcp"));
  assert.ok(!files.some((name) => name.endsWith(".node")));
});

test("a client's config names the binary, which serves with no Node on the PATH", async (t) => {
  const home = new Home(t).withServers({ memory: MEMORY });
  await home.ours("sync", "cursor", "--via-proxy");
  const { mcpServers } = JSON.parse(home.read(".cursor/mcp.json"));
  const [{ command, args, env }] = Object.values(mcpServers);
  assert.equal(command, NATIVE_BINARY);

  const { Client } = peer("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = peer(
    "@modelcontextprotocol/sdk/client/stdio.js",
  );
  const client = new Client({ name: "cursor", version: "1" });
  home.onClose(() => client.close());
  await client.connect(
    new StdioClientTransport({
      command,
      args,
      env: { ...home.env, ...env, PATH: home.root },
    }),
  );
  const result = await client.callTool({ name: "memory__read_graph" });
  assert.deepEqual(result.structuredContent, { entities: [], relations: [] });
});

for (const node of ["node", ...SYSTEM_NODES.filter(existsSync)]) {
  test(`the command passes on arguments, input and the exit code, on ${node}`, async (t) => {
    const home = new Home(t);
    const definition = { command: "x", args: ["a b", '"$HOME"', "", "é"] };
    const input = JSON.stringify({ mcpServers: { odd: definition } });
    await home.succeed(node, [BINARY, "add", "-", "--no-probe"], { input });
    await home.succeed(node, [BINARY, "set", "b", JSON.stringify(definition)]);
    for (const name of ["odd", "b"]) {
      const shown = await home.succeed(node, [BINARY, "show", name, "--json"]);
      assert.deepEqual(shown.json.args, definition.args);
    }
    const missing = await home.run(node, [BINARY, "show", "absent"]);
    assert.equal(missing.code, 1);
    assert.match(missing.stderr, /absent/);
  });

  for (const signal of ["SIGINT", "SIGTERM"]) {
    test(`${signal} to the command ends the binary, on ${node}`, async (t) => {
      const args = [BINARY, "ui", "--port", "0", "--no-open"];
      const ui = new Home(t).start(node, args);
      const [url] = await ui.printed(/^http\S+(?=\n)/);
      ui.process.kill(signal);
      await ui.finish();
      await assert.rejects(fetch(url));
    });
  }

  test(`the library loads from the platform's package, on ${node}`, async (t) => {
    const home = new Home(t).withServers({ memory: MEMORY });
    const print =
      "open().status().then((status) => console.log(status.servers[0].name))";
    const programs = {
      module: `import { open } from "openclaw-mcp"; ${print}`,
      commonjs: `const { open } = require("openclaw-mcp"); ${print}`,
    };
    for (const [type, program] of Object.entries(programs)) {
      const args = [`--input-type=${type}`, "--eval", program];
      const { stdout } = await home.succeed(node, args, { cwd: MODULES });
      assert.equal(stdout, "memory\n");
    }
  });
}

test("a platform's package that is missing or of another version is named", async (t) => {
  const home = new Home(t);
  const copy = home.path("node_modules/openclaw-mcp");
  cpSync(join(MODULES, "openclaw-mcp"), copy, { recursive: true });

  async function assertBothFail(reason) {
    for (const file of ["cli.cjs", "index.cjs"]) {
      const { code, stderr } = await home.run("node", [join(copy, file)]);
      assert.equal(code, 1);
      assert.match(stderr, new RegExp(`${PLATFORM_PACKAGE} .*${reason}`));
    }
  }

  await assertBothFail("is not installed");
  home.write(`node_modules/${PLATFORM_PACKAGE}/package.json`, {
    version: "0.0.1",
  });
  await assertBothFail("found 0.0.1");
});
