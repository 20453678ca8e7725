// What a Node program can do as the host of servers and of clients.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect as connectSocket, createServer } from "node:net";
import { PassThrough, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { startEverything } from "../lib/fixtures/everything.mjs";
import { startIndex } from "../lib/fixtures/server-index.mjs";
import { Home } from "../lib/home.mjs";
import { connect } from "../lib/mcp.mjs";
import {
  acceptsConnections,
  listenOnLoopback,
  until,
} from "../lib/processes.mjs";
import { library } from "./project.mjs";

const ECHO = ["s__echo", { message: "m" }];
const INITIALIZE = JSON.stringify({
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "test", version: "1" },
  },
});

/** A registry with server-everything on stdio, whose `echo` is guarded. */
function openRegistry(t) {
  const guarded = { guard: { ask: ["echo"] } };
  const s = { command: "mcp-server-everything", openclawMcp: guarded };
  const home = new Home(t).withServers({ s });
  return { home, mcp: library.open({ env: home.env }) };
}

async function startRuntime(t, options) {
  const { home, mcp } = openRegistry(t);
  const runtime = await mcp.runtime(options);
  home.onClose(runtime.close);
  return { home, mcp, runtime };
}

async function startProxy(t, options) {
  const { home, mcp } = openRegistry(t);
  const proxy = await mcp.proxyServer(options);
  home.onClose(proxy.close);
  return { home, proxy };
}

async function textOf(call) {
  const { content } = await call;
  return content.map((part) => part.text).join("\n");
}

test("a host answers sampling and roots, and hears logs and changed lists", async (t) => {
  const events = [];
  let folder = "first";
  const { runtime } = await startRuntime(t, {
    onSampling({ server, params }) {
      const text = `${server} wanted ${params.maxTokens} tokens`;
      return { role: "assistant", model: "m", content: { type: "text", text } };
    },
    onRoots: (server) => [{ uri: `file:///${server}/${folder}` }],
    onEvent: (event) => events.push(event),
  });
  const sampling = { prompt: "p", maxTokens: 7 };
  assert.match(
    await textOf(runtime.call("s__trigger-sampling-request", sampling)),
    /s wanted 7 tokens/,
  );

  const roots = () => textOf(runtime.call("s__get-roots-list"));
  assert.match(await roots(), /file:\/\/\/s\/first/);
  folder = "second";
  await runtime.rootsChanged();
  await until(async () => (await roots()).includes("file:///s/second"));

  const log = await until(() => events.find(({ type }) => type === "log"));
  assert.partialDeepStrictEqual(log, { server: "s", level: "info" });
  assert.match(log.text, /Roots updated/);

  events.length = 0;
  await runtime.hideTool("s", "get-sum");
  await runtime.reload();
  await until(() => events.some(({ list }) => list === "tools"));
});

test("a call's own handler answers first, and one that throws cancels", async (t) => {
  const { runtime } = await startRuntime(t, {
    onElicitation: () => ({ action: "accept", content: { name: "runtime" } }),
  });
  const ask = (control) =>
    textOf(runtime.call("s__trigger-elicitation-request", {}, control));

  assert.match(await ask({ onProgress() {} }), /Name: runtime/);
  const decline = () => ({ action: "decline" });
  assert.match(await ask({ onElicitation: decline }), /declined/);
  assert.match(await ask({ onElicitation: assert.fail }), /cancelled/);
});

test("only the answer allow lets a guarded call run", async (t) => {
  const { runtime } = await startRuntime(t, { onApproval: () => "allow" });
  assert.equal(await textOf(runtime.call(...ECHO)), "Echo: m");

  const answers = ["deny", true, false, "Allow", {}];
  const handlers = [...answers.map((answer) => () => answer), assert.fail];
  for (const onApproval of handlers) {
    const call = runtime.call(...ECHO, { onApproval });
    await assert.rejects(call, { kind: "forbidden" });
  }
  const noFunction = runtime.call(...ECHO, { onApproval: "deny" });
  await assert.rejects(noFunction, { kind: "invalidInput" });
});

test("a call that the host does not decide waits for another process", async (t) => {
  const { home, mcp, runtime } = await startRuntime(t, { onApproval() {} });
  const call = textOf(runtime.call(...ECHO));
  const held = await until(async () => (await mcp.heldCalls())[0]);
  assert.deepEqual(held.arguments, { message: "m" });
  await home.ours("approvals", "allow", held.id);
  assert.equal(await call, "Echo: m");
});

test("a question is withdrawn when its call is aborted", async (t) => {
  const controller = new AbortController();
  const withdrawn = Promise.withResolvers();
  const { runtime } = await startRuntime(t, {
    async onApproval(_call, { signal }) {
      controller.abort();
      await once(signal, "abort");
      withdrawn.resolve();
      return "allow";
    },
  });
  const call = runtime.call(...ECHO, { signal: controller.signal });
  await assert.rejects(call, { name: "AbortError" });
  await withdrawn.promise;
});

test("a proxy on HTTP serves two official clients, and asks the host", async (t) => {
  const events = [];
  const { home, proxy } = await startProxy(t, {
    isShared: true,
    recordCalls: true,
    onApproval: (call) => (call.arguments.message === "ok" ? "allow" : "deny"),
    onEvent: (event) => events.push(event),
  });
  const { url, token, close } = await proxy.listen();
  assert.equal((await fetch(url, { method: "POST" })).status, 401);

  const target = { url, headers: { authorization: `Bearer ${token}` } };
  const first = await connect(home, target);
  const second = await connect(home, target, { stateless: true });
  assert.equal(await first.call("s__echo", { message: "ok" }), "Echo: ok");
  const refusal = await second.refusal("s__echo", { message: "no" });
  assert.match(refusal, /the user denied this call/);
  await until(() => events.some(({ type }) => type === "toolCalled"));

  await close();
  assert.equal(await acceptsConnections(new URL(url).port), false);
});

test("a token may end as a file does, and may not be empty", async (t) => {
  const options = { isShared: true, onApproval: () => "allow" };
  const { home, proxy } = await startProxy(t, options);
  await assert.rejects(proxy.listen({ token: "\n" }), { message: /is empty/ });

  const { url } = await proxy.listen({ token: "from-a-file\r\n" });
  const headers = { authorization: "Bearer from-a-file" };
  const client = await connect(home, { url, headers });
  assert.equal(await client.call("s__echo", { message: "in" }), "Echo: in");
});

test("only a shared server listens on HTTP", async (t) => {
  const { proxy } = await startProxy(t);
  await assert.rejects(proxy.listen(), { message: /Only a shared server/ });
});

test("a client that has closed its half of a socket still gets its answer", async (t) => {
  const { home, proxy } = await startProxy(t);
  const server = createServer({ allowHalfOpen: true }, (socket) =>
    proxy.serve(socket, socket),
  );
  home.onClose(() => server.close());
  const client = connectSocket(await listenOnLoopback(server), "127.0.0.1");
  client.end(`${INITIALIZE}\n`);
  assert.equal(JSON.parse(await text(client)).id, 1);
});

test("serving ends when a stream fails, or the server is closed", async (t) => {
  const { proxy } = await startProxy(t, { isShared: true });
  const input = new PassThrough();
  input.write(`${INITIALIZE}\n`);
  const broken = new Writable({
    write: (_chunk, _encoding, done) => done(new Error("broken pipe")),
  });
  await assert.rejects(proxy.serve(input, broken), {
    kind: "unavailable",
    message: /broken pipe/,
  });

  const idle = new PassThrough();
  const output = new PassThrough();
  const serving = proxy.serve(idle, output);
  idle.write(`${INITIALIZE}\n`);
  await once(output, "data");
  await proxy.close();
  await serving;
  assert.ok(idle.destroyed && output.writableEnded);
});

test("a draft of the index names its inputs, and shows what it saves", async (t) => {
  const home = new Home(t);
  const url = await startEverything(home);
  const env = { ...home.env, OPENCLAW_MCP_INDEX: await startIndex(home, url) };
  const mcp = library.open({ env });
  const id = "com.example/weather";
  const [input] = await mcp.indexInputs(id);
  const values = { [input.name]: "north" };
  assert.deepEqual(await mcp.indexInputs(id, { values }), []);

  const draft = await mcp.draftFromIndex("weather", id, { values });
  const [{ preview }] = await draft.servers();
  assert.deepEqual(preview, [url, "X-Region: north"]);
  assert.deepEqual((await mcp.list()).servers, []);
});

test("the logger gets our records at its level, until it is removed", async (t) => {
  const records = [];
  library.setLogger((record) => records.push(record), "trace");
  t.after(() => library.setLogger(null));
  const { runtime } = await startRuntime(t);
  await runtime.call("s__get-sum", { a: 1, b: 2 });
  await until(() => records.some(({ message }) => /tools\/call/.test(message)));
  assert.ok(records.every(({ target }) => target.startsWith("openclaw_mcp")));

  const levels = new Set();
  library.setLogger(({ level }) => levels.add(level), "info");
  await runtime.restart();
  await runtime.call("s__get-sum", { a: 1, b: 2 });
  await until(() => levels.has("info"));
  assert.ok(!levels.has("trace") && !levels.has("debug"));
  assert.throws(() => library.setLogger(null, "loud"), {
    kind: "invalidInput",
  });
});
