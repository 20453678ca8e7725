// The real Codex, Gemini and Claude Code accept the configs that we give them, and
// connect through those. None of them needs an account for that.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, symlinkSync, watch } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { stripVTControlCharacters } from "node:util";

import { startEverything } from "../lib/fixtures/everything.mjs";
import { BINARY, Home } from "../lib/home.mjs";
import { freePort, listenOnLoopback, until } from "../lib/processes.mjs";

const MODULES = join(process.env.SUITE_PACKAGES, "node_modules");
const CLAUDE_BINARY = join(
  MODULES,
  `@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`,
);

/** A home that has the clients on its PATH, and two servers in its registry. */
async function homeWithClients(t) {
  const home = new Home(t);
  const url = await startEverything(home);
  // Claude Code's launcher needs an install script, so its binary is linked here.
  mkdirSync(home.path("bin"));
  symlinkSync(CLAUDE_BINARY, home.path("bin/claude"));
  const path = [home.path("bin"), join(MODULES, ".bin"), home.env.PATH];
  Object.assign(home.env, {
    PATH: path.join(delimiter),
    API_TOKEN: "env-s3cret",
    GEMINI_CLI_TRUST_WORKSPACE: "true",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    // Any request of a client to another host ends at a closed loopback port.
    HTTPS_PROXY: `http://127.0.0.1:${await freePort()}`,
    NO_PROXY: "127.0.0.1",
  });
  return home.withServers({
    memory: {
      command: "mcp-server-memory",
      env: { API_TOKEN: "${API_TOKEN}", LEVEL: 3 },
      requestTimeoutMs: 20_500,
      toolFilter: { include: ["*_graph", "search_*"] },
    },
    everything: {
      url,
      transport: "streamable-http",
      headers: { Authorization: "Bearer ${API_TOKEN}" },
    },
  });
}

/** Starts Codex's app server, and shakes hands with it. */
async function startCodex(home, [program, ...args]) {
  const child = home.start(program, [...args, "app-server"]);

  function send(message) {
    child.process.stdin.write(`${JSON.stringify(message)}\n`);
  }

  function findResponse(id) {
    const completeLines = child.stdout.split("\n").slice(0, -1);
    const messages = completeLines.map((line) => JSON.parse(line));
    return messages.find((message) => message.id === id);
  }

  async function request(id, method, params) {
    send({ id, method, params });
    const response = await until(
      () => findResponse(id),
      () => `a response to ${method} from ${child}`,
    );
    assert.equal(response.error, undefined);
    return response.result;
  }

  const clientInfo = { name: "interop", version: "1" };
  await request(1, "initialize", { clientInfo });
  send({ method: "initialized" });
  return { child, request };
}

/** The sorted tool names of each server, as Codex's app server reports them. */
async function codexTools(home, commandLine) {
  const { child, request } = await startCodex(home, commandLine);
  const { data: servers } = await request(2, "mcpServerStatus/list", {});
  await child.stop();

  const toolsByServer = {};
  for (const server of servers) {
    const names = Object.values(server.tools).map((tool) => tool.name);
    toolsByServer[server.name] = names.sort();
  }
  return toolsByServer;
}

/** The MCP tools that Claude Code announces, before it would ask for a login. */
async function claudeTools(home, [program, ...args]) {
  const flags = ["--print", "--verbose", "--output-format", "stream-json"];
  const child = home.start(program, [...args, ...flags, "hello"]);
  child.process.stdin.end();
  const [initLine] = await child.printed(/^.*"subtype":"init".*\n/m);
  await child.stop();
  const { tools } = JSON.parse(initLine);
  return tools.filter((name) => name.startsWith("mcp__"));
}

/** Asserts that a client's `mcp list` shows both servers as connected. */
async function assertListsBothConnected(home, [program, ...args]) {
  const child = await home.succeed(program, [...args, "mcp", "list"]);
  const output = child.stdout + child.stderr;
  assert.equal(output.match(/Connected/g)?.length, 2, output);
  assert.doesNotMatch(output, /Unrecognized|Invalid/);
}

function assertCodexHasBothServers(tools) {
  assert.deepEqual(tools.memory, ["read_graph", "search_nodes"]);
  assert.ok(tools.everything.includes("echo"));
}

/** The command line that starts a client through `openclaw-mcp launch`. */
function launch(client) {
  return [BINARY, "launch", client, "--"];
}

test("Codex connects through launch", async (t) => {
  const home = await homeWithClients(t);
  assertCodexHasBothServers(await codexTools(home, launch("codex")));
});

test("Codex connects through an export", async (t) => {
  const home = await homeWithClients(t);
  await home.ours("export", "codex", "--write");
  assert.doesNotMatch(home.read(".codex/config.toml"), /s3cret/);
  const entry = await home.succeed("codex", ["mcp", "get", "memory", "--json"]);
  assert.equal(entry.json.tool_timeout_sec, 20.5);
  assertCodexHasBothServers(await codexTools(home, ["codex"]));
});

test("Gemini connects through launch", async (t) => {
  const home = await homeWithClients(t);
  await assertListsBothConnected(home, launch("gemini"));
});

test("Gemini connects through an export", async (t) => {
  const home = await homeWithClients(t);
  await home.ours("export", "gemini", "--write");
  await assertListsBothConnected(home, ["gemini"]);
});

test("Claude Code connects through launch, which leaves no temporary file", async (t) => {
  const home = await homeWithClients(t);
  home.env.TMPDIR = home.path("tmp");
  mkdirSync(home.env.TMPDIR);
  const isOurs = (name) => name.includes("openclaw-mcp");
  const changedFiles = [];
  const watcher = watch(home.env.TMPDIR, (_event, name) => {
    changedFiles.push(name);
  });
  t.after(() => watcher.close());

  const tools = await claudeTools(home, launch("claude-code"));
  assert.deepEqual(
    tools.filter((name) => name.includes("memory")),
    ["mcp__memory__read_graph", "mcp__memory__search_nodes"],
  );
  assert.ok(changedFiles.some(isOurs), `Not among ${changedFiles}`);
  assert.deepEqual(readdirSync(home.env.TMPDIR).filter(isOurs), []);
});

test("Claude Code connects through an export", async (t) => {
  const home = await homeWithClients(t);
  await home.ours("export", "claude-code", "--write");
  await assertListsBothConnected(home, ["claude"]);
});

test("Codex lists the tools of both servers through the proxy", async (t) => {
  const home = await homeWithClients(t);
  await home.ours("export", "codex", "--via-proxy", "--write");
  const { "openclaw-proxy": tools } = await codexTools(home, ["codex"]);
  assert.ok(tools.includes("memory__read_graph"), String(tools));
  assert.ok(tools.includes("everything__echo"), String(tools));
  assert.ok(!tools.includes("memory__create_entities"), String(tools));
});

test("Claude Code lists the tools of both servers through the proxy", async (t) => {
  const home = await homeWithClients(t);
  await home.ours("export", "claude-code", "--via-proxy", "--write");
  const tools = await claudeTools(home, ["claude"]);
  for (const name of ["memory__read_graph", "everything__echo"]) {
    assert.ok(tools.includes(`mcp__openclaw-proxy__${name}`), String(tools));
  }
});

/** For each client, the sorted names in its `mcp list`. The health checks must pass. */
async function listedServers(home) {
  const codex = await home.succeed("codex", ["mcp", "list", "--json"]);
  const listed = { codex: codex.json.map((server) => server.name).sort() };
  for (const program of ["gemini", "claude"]) {
    const child = await home.succeed(program, ["mcp", "list"]);
    const output = stripVTControlCharacters(child.stdout + child.stderr);
    const rows = [...output.matchAll(/^(?:\S )?([\w-]+): .* - (.*)$/gm)];
    for (const [, , status] of rows) {
      assert.match(status, /Connected/, output);
    }
    listed[program] = rows.map(([, name]) => name).sort();
  }
  return listed;
}

test("all three list exactly the right servers after each sync", async (t) => {
  const home = await homeWithClients(t);
  home.withServers({});
  const mine = { command: "mcp-server-memory" };
  home.write(".gemini/settings.json", { mcpServers: { mine } });
  await home.succeed("codex", ["mcp", "add", "mine", "--", mine.command]);
  const addToClaude = ["mcp", "add", "--scope", "user", "mine"];
  await home.succeed("claude", [...addToClaude, "--", mine.command]);

  async function assertAllList(names) {
    const expected = { codex: names, gemini: names, claude: names };
    assert.deepEqual(await listedServers(home), expected);
  }

  for (const name of ["first", "second"]) {
    await home.ours("add", name, "--command", mine.command, "--timeout", "90");
  }
  await home.ours("sync", "codex", "gemini", "claude-code");
  await assertAllList(["first", "mine", "second"]);

  // Each client saves its file in its own way, and our entries must stay ours.
  for (const [program, ...scope] of [
    ["codex"],
    ["gemini", "--scope", "user"],
    ["claude", "--scope", "user"],
  ]) {
    await home.succeed(program, ["mcp", "add", ...scope, "brief", "true"]);
    await home.succeed(program, ["mcp", "remove", ...scope, "brief"]);
  }
  await home.ours("sync", "--check");

  await home.ours("rename", "first", "renamed");
  await home.ours("sync");
  await assertAllList(["mine", "renamed", "second"]);

  await home.ours("unset", "second");
  await home.ours("sync");
  await assertAllList(["mine", "renamed"]);

  await home.ours("sync", "--remove");
  await assertAllList(["mine"]);

  const saved = await home.openclaw("list", "--json");
  assert.deepEqual(Object.keys(saved.json), ["renamed"]);
  await home.succeed("openclaw", ["config", "validate"]);
});

test("a launched Codex runs only the chosen servers", async (t) => {
  const home = await homeWithClients(t);
  home.write(
    ".codex/config.toml",
    `[mcp_servers]
     payments.command = "payments-server"
     everything.command = "old-server"`,
  );
  // Codex does not trust this project, and so does not read its file.
  home.write("repo/.codex/config.toml", "mcp_servers.theirs.command = 'x'");
  const args = ["launch", "codex", "--", "mcp", "list", "--json"];
  const child = await home.succeed(BINARY, args, { cwd: home.path("repo") });
  const enabled = child.json.filter((server) => server.enabled);
  assert.deepEqual(enabled.map((server) => server.name).sort(), [
    "everything-openclaw",
    "memory",
  ]);
});

test("a launched Gemini passes on a password with dollar signs", async (t) => {
  const home = await homeWithClients(t);
  const password = String.raw`pa$HOME\$word9`;
  home.write("server.sh", "printenv PASSWORD >seen; exec mcp-server-memory\n");
  home.withServers({
    s: { command: "sh", args: ["server.sh"], env: { PASSWORD: password } },
  });
  await home.ours("launch", "gemini", "--", "mcp", "list");
  assert.equal(home.read("seen"), `${password}\n`);
});

test("mcporter lists the tools of both servers through a sync", async (t) => {
  const home = await homeWithClients(t);
  await home.ours("sync", "mcporter");
  const child = await home.succeed("mcporter", ["list", "--json"]);
  const toolsOf = (name) =>
    child.json.servers
      .find((server) => server.name === name)
      .tools.map((tool) => tool.name);
  assert.deepEqual(toolsOf("memory").sort(), ["read_graph", "search_nodes"]);
  assert.ok(toolsOf("everything").includes("echo"));
});

/** A model on loopback that calls the tool once, and then repeats its result. */
async function startModel(home, tool) {
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") {
      response.end();
      return;
    }
    const { messages = [], tools = [] } = await json(request);
    const blocks = messages.flatMap((message) => message.content);
    const result = blocks.find((block) => block.type === "tool_result");
    const calls = !result && tools.length > 0;
    const send = (type, fields) => {
      const data = JSON.stringify({ type, ...fields });
      response.write(`event: ${type}\ndata: ${data}\n\n`);
    };
    const usage = { input_tokens: 1, output_tokens: 1 };
    response.setHeader("content-type", "text/event-stream");
    send("message_start", {
      message: { id: "m", role: "assistant", model: "m", content: [], usage },
    });
    if (calls) {
      const block = { type: "tool_use", id: "toolu_1", name: tool, input: {} };
      send("content_block_start", { index: 0, content_block: block });
    } else {
      const block = { type: "text", text: "" };
      const text = JSON.stringify(result?.content ?? "no result");
      send("content_block_start", { index: 0, content_block: block });
      send("content_block_delta", {
        index: 0,
        delta: { type: "text_delta", text },
      });
    }
    send("content_block_stop", { index: 0 });
    const delta = { stop_reason: calls ? "tool_use" : "end_turn" };
    send("message_delta", { delta, usage });
    send("message_stop", {});
    response.end();
  });
  await listenOnLoopback(server);
  home.onClose(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

test("Codex and Claude Code share one server process through the daemon", async (t) => {
  const home = await homeWithClients(t);
  const script = join(import.meta.dirname, "counting-server.mjs");
  home.withServers({ counter: { command: "node", args: [script] } });
  // Codex passes no proxy variables on, and callers share only if theirs are the same.
  const { HTTPS_PROXY, NO_PROXY } = home.env;
  const variables = `HTTPS_PROXY=${HTTPS_PROXY}\nNO_PROXY=${NO_PROXY}\n`;
  home.write(".openclaw/.env", variables);
  await home.ours("export", "codex", "--via-proxy", "--write");
  await home.ours("export", "claude-code", "--via-proxy", "--write");
  home.onClose(() => home.ours("daemon", "stop"));
  await home.ours("daemon", "start");

  const tool = "mcp__openclaw-proxy__counter__count";
  const model = await startModel(home, tool);
  const provider = `model_providers.local={name="local",base_url="${model}"}`;
  const settings = ["-c", provider, "-c", "model_provider=local"];
  const codex = await startCodex(home, ["codex", ...settings]);
  const { thread } = await codex.request(2, "thread/start", {});
  const fromCodex = await codex.request(3, "mcpServer/tool/call", {
    threadId: thread.id,
    server: "openclaw-proxy",
    tool: "counter__count",
    arguments: {},
  });

  const env = {
    ANTHROPIC_BASE_URL: model,
    ANTHROPIC_API_KEY: "for-the-model-on-loopback",
  };
  const flags = ["--print", "count", "--allowedTools", tool];
  const fromClaude = await home.succeed("claude", flags, { env });

  const { servers } = (await home.ours("daemon", "status", "--json")).json;
  const pids = servers.flatMap((server) => server.pids);
  assert.equal(pids.length, 1, JSON.stringify(servers));
  assert.equal(fromCodex.content[0].text, `call 1 in process ${pids[0]}`);
  assert.match(fromClaude.stdout, new RegExp(`call 2 in process ${pids[0]}`));
});

test("Codex with full access does not allow a held call by itself", async (t) => {
  const home = await homeWithClients(t);
  const script = join(import.meta.dirname, "counting-server.mjs");
  home.withServers({ counter: { command: "node", args: [script] } });
  await home.ours("guard", "counter", "--ask", "count");
  await home.ours("export", "codex", "--via-proxy", "--write");

  const model = await startModel(home, "unused");
  const provider = `model_providers.local={name="local",base_url="${model}"}`;
  const settings = ["-c", provider, "-c", "model_provider=local"];
  const codex = await startCodex(home, ["codex", ...settings]);
  const { thread } = await codex.request(2, "thread/start", {
    approvalPolicy: "never",
    sandbox: "danger-full-access",
  });
  const result = await codex.request(3, "mcpServer/tool/call", {
    threadId: thread.id,
    server: "openclaw-proxy",
    tool: "counter__count",
    arguments: {},
  });
  assert.match(result.content[0].text, /needs a person's approval/);
});
