// The real Codex, Gemini and Claude Code take what we give them, and connect through it. None needs an account.
import assert from "node:assert/strict";
import { readdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";

import { BINARY, Home } from "../lib/home.mjs";
import { freePort, listening, until } from "../lib/processes.mjs";

const MODULES = join(process.env.SUITE_PACKAGES, "node_modules");
const memory = {
  command: "mcp-server-memory",
  env: { API_TOKEN: "${API_TOKEN}", LEVEL: 3 },
  requestTimeoutMs: 20_500,
  toolFilter: { include: ["*_graph", "search_*"] },
};

async function setUp(t) {
  const [home, port, nowhere] = [
    new Home(t),
    await freePort(),
    `http://127.0.0.1:${await freePort()}`,
  ];
  home.start("mcp-server-everything", ["streamableHttp"], {
    env: { PORT: port },
  });
  await listening(port);
  // Claude Code's launcher needs an install script, so its binary is linked directly.
  home.write("bin/.keep", "");
  symlinkSync(
    join(
      MODULES,
      `@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`,
    ),
    home.path("bin/claude"),
  );
  Object.assign(home.env, {
    PATH: [home.path("bin"), join(MODULES, ".bin"), home.env.PATH].join(
      delimiter,
    ),
    API_TOKEN: "env-s3cret",
    GEMINI_CLI_TRUST_WORKSPACE: "true",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    // Whatever these programs would fetch from elsewhere ends at a closed port of this machine.
    HTTPS_PROXY: nowhere,
    NO_PROXY: "127.0.0.1",
  });
  const everything = {
    url: `http://127.0.0.1:${port}/mcp`,
    transport: "streamable-http",
    headers: { Authorization: "Bearer ${API_TOKEN}" },
  };
  return home.withServers({ memory, everything });
}

/** The tools of each server, as Codex's app server reports them. */
async function codexTools(home, command, args) {
  const child = home.start(command, args);
  const send = (message) =>
    child.process.stdin.write(`${JSON.stringify(message)}\n`);
  const answer = (id) =>
    until(
      () =>
        child.stdout
          .split("\n")
          .slice(0, -1)
          .map(JSON.parse)
          .find((line) => line.id === id),
      () => String(child),
    );
  send({
    id: 1,
    method: "initialize",
    params: { clientInfo: { name: "interop", version: "1" } },
  });
  await answer(1);
  send({ method: "initialized" });
  send({ id: 2, method: "mcpServerStatus/list", params: {} });
  const { data } = (await answer(2)).result;
  await child.stop();
  return Object.fromEntries(
    data.map(({ name, tools }) => [
      name,
      Object.values(tools)
        .map((tool) => tool.name)
        .sort(),
    ]),
  );
}

/** The tools that Claude Code announces as it starts, before it would ask for a login. */
async function claudeTools(home, command, args) {
  const child = home.start(command, [
    ...args,
    "--print",
    "--verbose",
    "--output-format",
    "stream-json",
    "hello",
  ]);
  child.process.stdin.end();
  const [line] = await child.printed(/^.*"subtype":"init".*\n/m);
  await child.stop();
  return JSON.parse(line).tools.filter((name) => name.startsWith("mcp__"));
}

const listed = async (home, ...command) =>
  String(await home.succeed(command[0], [...command.slice(1), "mcp", "list"]));

test("Codex connects through an export and through launch", async (t) => {
  const home = await setUp(t);
  const check = (tools) =>
    assert.deepEqual(
      [tools.memory, tools.everything.includes("echo")],
      [["read_graph", "search_nodes"], true],
    );
  check(
    await codexTools(home, BINARY, ["launch", "codex", "--", "app-server"]),
  );
  await home.ours("export", "codex", "--write");
  assert.doesNotMatch(home.read(".codex/config.toml"), /s3cret/);
  assert.equal(
    (await home.succeed("codex", ["mcp", "get", "memory", "--json"])).json
      .tool_timeout_sec,
    20.5,
  );
  check(await codexTools(home, "codex", ["app-server"]));
});

test("Gemini connects through an export and through launch", async (t) => {
  const home = await setUp(t);
  const check = (text) =>
    assert.deepEqual(
      [text.match(/Connected/g)?.length, /Unrecognized|Invalid/.test(text)],
      [2, false],
      text,
    );
  check(await listed(home, BINARY, "launch", "gemini", "--"));
  await home.ours("export", "gemini", "--write");
  check(await listed(home, "gemini"));
});

test("Claude Code connects through an export and through launch", async (t) => {
  const home = await setUp(t);
  home.env.TMPDIR = home.write("tmp/.keep", "").path("tmp");
  const tools = await claudeTools(home, BINARY, [
    "launch",
    "claude-code",
    "--",
  ]);
  assert.deepEqual(
    tools.filter((name) => name.includes("memory")),
    ["mcp__memory__read_graph", "mcp__memory__search_nodes"],
  );
  assert.deepEqual(
    readdirSync(home.path("tmp")).filter((name) =>
      name.includes("openclaw-mcp"),
    ),
    [],
  );
  await home.ours("export", "claude-code", "--write");
  assert.equal((await listed(home, "claude")).match(/Connected/g)?.length, 2);
});

test("Codex and Claude Code list the tools of both servers through the proxy", async (t) => {
  const home = await setUp(t);
  for (const client of ["codex", "claude-code"])
    await home.ours("export", client, "--via-proxy", "--write");
  const [{ "openclaw-proxy": codex }, claude] = [
    await codexTools(home, "codex", ["app-server"]),
    await claudeTools(home, "claude", []),
  ];
  for (const tool of ["memory__read_graph", "everything__echo"])
    assert.ok(
      codex.includes(tool) && claude.includes(`mcp__openclaw-proxy__${tool}`),
      `${tool} in ${codex} and ${claude}`,
    );
  assert.ok(!codex.includes("memory__create_entities"));
});
