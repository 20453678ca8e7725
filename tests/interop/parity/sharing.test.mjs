// Both programs on one config file.
import assert from "node:assert/strict";
import { test } from "node:test";

import { CONFIG, Home } from "../lib/home.mjs";

const COMMENTED = `// My settings
{
  gateway: { mode: 'local' }, // keep it local
  mcp: {
    servers: {
      // The manual
      docs: { url: 'https://docs.example/mcp', transport: 'streamable-http', headers: { Authorization: 'Bearer \${DOCS_TOKEN}' } },
    },
  },
}
`;

const validate = (home) => home.succeed("openclaw", ["config", "validate"]);

test("the programs take turns editing, and OpenClaw accepts all that we write", async (t) => {
  const home = new Home(t).write(CONFIG, COMMENTED);
  home.env.DOCS_TOKEN = "docs-s3cret";

  await home.ours(
    "add",
    "memory",
    "--command",
    "mcp-server-memory",
    "--env",
    "A=1",
    "--timeout",
    "2.5",
    "--approval",
    "prompt",
  );
  await home.ours(
    "configure",
    "docs",
    "--include",
    "read_*",
    "--parallel",
    "--ssl-verify",
    "false",
  );
  for (const comment of COMMENTED.match(/\/\/ .*/g))
    assert.ok(home.read(CONFIG).includes(comment), comment);

  await home.openclaw("set", "theirs", '{"command":"uvx","args":["tool"]}');
  home.write(CONFIG, `// Commented again\n${home.read(CONFIG)}`);
  await home.ours("tools", "theirs", "--exclude", "b,a");
  await home.ours(
    "set",
    "old",
    '{"type":"http","url":"https://old.example/mcp","timeout":9,"ssl_verify":true}',
  );
  assert.match(home.read(CONFIG), /^\/\/ Commented again/);

  await home.openclaw("configure", "memory", "--disable");
  await home.ours("unset", "theirs");
  assert.ok(!home.read(CONFIG).includes("docs-s3cret"));
  const [ours, theirs] = [
    (await home.ours("status", "--json")).json,
    (await home.openclaw("status", "--json")).json,
  ];
  assert.deepEqual(
    theirs.servers.map(({ name, enabled }) => [name, enabled]),
    [
      ["docs", true],
      ["memory", false],
      ["old", true],
    ],
  );
  assert.partialDeepStrictEqual(ours, theirs);
});

test("writes of both programs at once all land", async (t) => {
  const home = new Home(t).write(CONFIG, COMMENTED);
  home.env.DOCS_TOKEN = "docs-s3cret";
  const names = Array.from({ length: 20 }, (_, index) => `ours${index}`);
  const theirs = home.openclaw("set", "theirs", '{"command":"x"}');
  await Promise.all([
    theirs,
    ...names.map((name) => home.ours("set", name, '{"command":"x"}')),
  ]);
  assert.deepEqual(
    Object.keys((await home.ours("list", "--json")).json).sort(),
    ["docs", ...names, "theirs"].sort(),
  );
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
  await assert.rejects(validate(home));

  await home.ours("doctor", "--fix", "--move-secrets");
  assert.doesNotMatch(home.read(CONFIG), /s3cret/);
  await validate(home);
  const { old, remote } = (await home.openclaw("list", "--json")).json;
  assert.deepEqual(
    [old.env, old.enabled, remote.headers],
    [servers.old.env, false, servers.remote.headers],
  );
});
