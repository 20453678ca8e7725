// OpenClaw and our binary on one config file.
import assert from "node:assert/strict";
import { test } from "node:test";

import { CONFIG, Home } from "../lib/home.mjs";

const CONFIG_TEXT = `// My settings
{
  gateway: { mode: 'local' }, // keep it local
  mcp: {
    servers: {
      // The manual
      docs: {
        url: 'https://docs.example/mcp',
        transport: 'streamable-http',
        headers: { Authorization: 'Bearer \${DOCS_TOKEN}' },
      },
    },
  },
}
`;

function homeWithComments(t) {
  const home = new Home(t).write(CONFIG, CONFIG_TEXT);
  home.env.DOCS_TOKEN = "docs-s3cret";
  return home;
}

function validateWithOpenClaw(home) {
  return home.succeed("openclaw", ["config", "validate"]);
}

test("the programs take turns editing, and OpenClaw accepts all that we write", async (t) => {
  const home = homeWithComments(t);
  await home.ours(
    "add",
    "memory",
    "--command=mcp-server-memory",
    "--env=A=1",
    "--timeout=2.5",
    "--approval=prompt",
  );
  await home.ours(
    "configure",
    "docs",
    "--include=read_*",
    "--parallel",
    "--ssl-verify=false",
  );
  assert.match(
    home.read(CONFIG),
    /\/\/ My settings[^]*\/\/ keep it local[^]*\/\/ The manual/,
  );

  // OpenClaw drops comments when it writes, so a new one is added after that.
  await home.openclaw("set", "theirs", '{"command":"uvx","args":["tool"]}');
  home.write(CONFIG, `// Commented again\n${home.read(CONFIG)}`);
  await home.ours("tools", "theirs", "--exclude", "b,a");
  const withAliases = {
    type: "http",
    url: "https://old.example/mcp",
    timeout: 9,
    ssl_verify: true,
  };
  await home.ours("set", "old", JSON.stringify(withAliases));
  assert.match(home.read(CONFIG), /^\/\/ Commented again/);

  await home.openclaw("configure", "memory", "--disable");
  await home.ours("unset", "theirs");
  assert.doesNotMatch(home.read(CONFIG), /docs-s3cret/);

  const ours = await home.ours("status", "--json");
  const theirs = await home.openclaw("status", "--json");
  assert.deepEqual(
    theirs.json.servers.map(({ name, enabled }) => ({ name, enabled })),
    [
      { name: "docs", enabled: true },
      { name: "memory", enabled: false },
      { name: "old", enabled: true },
    ],
  );
  assert.partialDeepStrictEqual(ours.json, theirs.json);
});

test("no write is lost when both programs write at once", async (t) => {
  const home = homeWithComments(t);
  const definition = '{"command":"x"}';
  const ourNames = Array.from({ length: 20 }, (_, index) => `ours${index}`);
  await Promise.all([
    home.openclaw("set", "theirs", definition),
    ...ourNames.map((name) => home.ours("set", name, definition)),
  ]);
  const list = await home.ours("list", "--json");
  const expected = ["docs", "theirs", ...ourNames];
  assert.deepEqual(Object.keys(list.json).sort(), expected.sort());
});

test("doctor mends a file that OpenClaw rejects, and OpenClaw resolves the moved secrets", async (t) => {
  const servers = {
    old: {
      command: "mcp-server-memory",
      workingDirectory: ".",
      connectTimeout: 20,
      disabled: true,
      env: { API_KEY: "it's a s3cret #1" },
    },
    remote: {
      type: "http",
      url: "https://remote.example/mcp",
      headers: { Authorization: "Bearer other-s3cret" },
    },
  };
  const home = new Home(t).withServers(servers);
  await assert.rejects(validateWithOpenClaw(home), /mcp\.servers\.old/);

  await home.ours("doctor", "--fix", "--move-secrets");
  assert.doesNotMatch(home.read(CONFIG), /s3cret/);
  await validateWithOpenClaw(home);
  const list = await home.openclaw("list", "--json");
  assert.equal(list.json.old.enabled, false);
  assert.deepEqual(list.json.old.env, servers.old.env);
  assert.deepEqual(list.json.remote.headers, servers.remote.headers);
});
