// Real servers behind the proxy, used by the official clients.
import assert from "node:assert/strict";
import { test } from "node:test";

import { BINARY, Home } from "../lib/home.mjs";
import { connect, listen, peer } from "../lib/mcp.mjs";
import { until } from "../lib/processes.mjs";

const { CreateMessageRequestSchema, ElicitRequestSchema } = peer(
  "@modelcontextprotocol/sdk/types.js",
);

const everything = { command: "mcp-server-everything" };
const memory = { command: "mcp-server-memory" };
const PROXY = ["proxy", "--wait", "30"];
const LONG_OPERATION = "everything__trigger-long-running-operation";

test("the proxy", async (t) => {
  const home = new Home(t).withServers({
    everything,
    self: { command: BINARY, args: ["proxy"] },
    dead: { command: "false" },
  });
  const proxy = await connect(home, [...PROXY, "--log-calls", "calls.jsonl"]);
  const { client } = proxy;

  await t.test("offers no tools of itself or of a dead server", async () => {
    const names = await proxy.toolNames();
    assert.ok(names.includes("everything__echo"));
    const others = names.filter((name) => !name.startsWith("everything__"));
    assert.deepEqual(others, []);
  });

  await t.test("relays a prompt", async () => {
    const { messages } = await client.getPrompt({
      name: "everything__args-prompt",
      arguments: { city: "Oslo" },
    });
    assert.match(messages[0].content.text, /Oslo/);
  });

  await t.test("relays a resource", async () => {
    const uri = "demo://resource/dynamic/text/1";
    const { contents } = await client.readResource({ uri });
    assert.match(contents[0].text, /Resource 1/);
  });

  await t.test("relays a completion", async () => {
    const { completion } = await client.complete({
      ref: { type: "ref/prompt", name: "everything__completable-prompt" },
      argument: { name: "department", value: "E" },
    });
    assert.deepEqual(completion.values, ["Engineering"]);
  });

  await t.test("reloads during a call, and relays its progress", async () => {
    const listChanges = () => proxy.heard("tools/list_changed").length;
    const changesBefore = listChanges();
    const progress = [];
    const call = client.callTool(
      { name: LONG_OPERATION, arguments: { duration: 3, steps: 3 } },
      undefined,
      { onprogress: (step) => progress.push(step.progress) },
    );

    await home.ours("set", "memory", JSON.stringify(memory));
    const reload = await home.ours("reload");
    assert.match(reload.stdout, /Reloaded 1 running process\./);
    await until(() => listChanges() > changesBefore, "tools/list_changed");
    const names = await proxy.toolNames();
    assert.ok(names.includes("memory__read_graph"));

    const { content } = await call;
    assert.match(content[0].text, /completed/);
    assert.deepEqual(progress.slice(0, 2), [1, 2]);
  });

  await t.test("has logged that call", () => {
    assert.partialDeepStrictEqual(JSON.parse(home.read("calls.jsonl")), {
      client: "interop",
      server: "everything",
      tool: "trigger-long-running-operation",
      outcome: "ok",
    });
  });
});

test("a shared server's requests reach the client that called, stateless or not", async (t) => {
  const home = new Home(t).withServers({ everything });
  const http = await listen(home, PROXY);
  const askedClients = [];

  /** Connects a client that samples with its name, and declines elicitations. */
  function connectClient(name, { stateless } = {}) {
    function onSampling() {
      askedClients.push(name);
      const content = { type: "text", text: `from ${name}` };
      return { role: "assistant", model: "m", content };
    }
    function onElicitation() {
      askedClients.push(name);
      return { action: "decline" };
    }
    function prepare(client) {
      if (stateless) {
        client.setRequestHandler("sampling/createMessage", onSampling);
        client.setRequestHandler("elicitation/create", onElicitation);
      } else {
        client.setRequestHandler(CreateMessageRequestSchema, onSampling);
        client.setRequestHandler(ElicitRequestSchema, onElicitation);
      }
    }
    const capabilities = { sampling: {}, elicitation: { form: {} } };
    return connect(home, http, { stateless, capabilities, prepare });
  }

  function sample(client) {
    return client.call("everything__trigger-sampling-request", { prompt: "p" });
  }

  const withSession = await connectClient("session");
  const stateless = await connectClient("stateless", { stateless: true });
  const bystander = await connectClient("bystander");
  await withSession.toolNames();

  const otherCall = bystander.call(LONG_OPERATION, { duration: 1, steps: 1 });
  assert.match(await sample(withSession), /from session/);
  await otherCall;
  assert.match(await sample(stateless), /from stateless/);
  assert.match(
    await stateless.call("everything__trigger-elicitation-request"),
    /declined/,
  );
  assert.deepEqual(askedClients, ["session", "stateless", "stateless"]);
});

test("with --on-demand, three tools find and call the rest", async (t) => {
  const home = new Home(t).withServers({ everything, memory });
  const proxy = await connect(home, [...PROXY, "--on-demand"]);
  assert.deepEqual(await proxy.toolNames(), [
    "search_tools",
    "describe_tool",
    "call_tool",
  ]);

  const query = "sum of two numbers";
  const { tools } = await proxy.call("search_tools", { query });
  const { name } = tools[0];
  const { inputSchema } = await proxy.call("describe_tool", { name });
  assert.deepEqual(inputSchema.required, ["a", "b"]);
  const sum = await proxy.call("call_tool", {
    name,
    arguments: { a: 1, b: 2 },
  });
  assert.match(sum, /is 3/);
});

test("notifications do not pile up for a client that has no stream open", async (t) => {
  const home = new Home(t).withServers({ memory });
  const { url, headers } = await listen(home, ["proxy"]);
  const initialize = {
    jsonrpc: "2.0",
    id: 1,
    method: "initialize",
    params: { protocolVersion: "2025-11-25", capabilities: {} },
  };
  const body = JSON.stringify(initialize);
  const initialized = await fetch(url, { method: "POST", headers, body });
  headers["mcp-session-id"] = initialized.headers.get("mcp-session-id");

  for (let round = 0; round < 10; round += 1) {
    await home.ours("reload", "--restart");
  }

  // Ending the session closes the stream, which can then be read to its end.
  const stream = await fetch(url, { headers });
  await fetch(url, { method: "DELETE", headers });
  const events = await stream.text();
  const count = events.match(/tools\/list_changed/g)?.length ?? 0;
  assert.ok(count === 1 || count === 2, events);
});
