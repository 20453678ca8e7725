// Widely used servers as their makers publish them.
// What the official client sees of each is what we must show.
import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { BINARY, Home } from "../lib/home.mjs";
import { connect, listen, peer } from "../lib/mcp.mjs";
import { freePort, listening } from "../lib/processes.mjs";
import { programOf, servers } from "./servers.mjs";
import { startSite } from "./site.mjs";

const sdk = (path) => peer(`@modelcontextprotocol/sdk/client/${path}.js`);
const { Client } = sdk("index");
const { SSEClientTransport } = sdk("sse");
const { StdioClientTransport } = sdk("stdio");
const { StreamableHTTPClientTransport } = sdk("streamableHttp");

const START_TIMEOUT_MS = 120_000;
const METHOD_NOT_FOUND = -32601;

/** The value with `{home}`, `{port}` and `{site}` replaced in each of its strings. */
function filled(value, places) {
  const fill = (text) =>
    text.replace(/\{(home|port|site)\}/g, (_, name) => places[name]);
  if (typeof value === "string") return fill(value);
  if (Array.isArray(value)) return value.map((item) => filled(item, places));
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, filled(item, places)]),
  );
}

async function startListener(home, server) {
  server.child = home.start(server.program, server.args, { env: server.env });
  await listening(new URL(server.url).port, START_TIMEOUT_MS).catch(() => {
    assert.fail(`The server does not listen: ${server.child}`);
  });
}

/** Prepares the home for a row of the table, and starts the server if it listens. */
async function setUp(home, row) {
  const port = await freePort();
  const site = await startSite(home);
  const server = filled(row, { home: home.root, port, site });
  server.program = programOf(server);
  server.args = server.command.slice(1);

  for (const [name, content] of Object.entries(server.files ?? {})) {
    home.write(name, content);
  }
  if (server.before) {
    await home.succeed(server.before[0], server.before.slice(1));
  }
  if (server.transport !== "stdio") {
    server.url = `http://127.0.0.1:${port}${server.path}`;
    await startListener(home, server);
  }
  return server;
}

function directTransport(home, server) {
  if (server.transport === "stdio") {
    return new StdioClientTransport({
      command: server.program,
      args: server.args,
      env: { ...home.env, ...server.env },
      cwd: home.root,
      stderr: "ignore",
    });
  }
  const options = { requestInit: { headers: server.headers } };
  return server.transport === "sse"
    ? new SSEClientTransport(new URL(server.url), options)
    : new StreamableHTTPClientTransport(new URL(server.url), options);
}

/** The tools, prompts and resources that an official client is offered. */
async function offerTo(client) {
  const capabilities = client.getServerCapabilities();
  async function list(kind, method) {
    const items = [];
    if (!capabilities[kind]) return items;
    let cursor;
    do {
      const page = await client[method]({ cursor }).catch((error) => {
        if (error.code !== METHOD_NOT_FOUND) throw error;
        return { [kind]: [] };
      });
      items.push(...page[kind]);
      cursor = page.nextCursor;
    } while (cursor);
    return items;
  }
  return {
    tools: await list("tools", "listTools"),
    prompts: await list("prompts", "listPrompts"),
    resources: await list("resources", "listResources"),
  };
}

/** What the server offers with nothing of ours in between. */
async function directOffer(home, server) {
  const client = new Client({ name: "interop", version: "1" });
  try {
    const transport = directTransport(home, server);
    await client.connect(transport, { timeout: START_TIMEOUT_MS });
    return await offerTo(client);
  } finally {
    await client.close();
  }
}

function pairs(flag, values = {}) {
  return Object.entries(values).flatMap((pair) => [flag, pair.join("=")]);
}

function addFlags(server) {
  if (server.transport === "stdio") {
    return [
      ...["--command", server.program],
      ...server.args.flatMap((arg) => ["--arg", arg]),
      ...pairs("--env", server.env),
    ];
  }
  return [
    ...["--url", server.url, "--transport", server.transport],
    ...pairs("--header", server.headers),
  ];
}

/** The arguments as a person types them. The tool's schema gives each its type back. */
function typed(input) {
  return Object.entries(input).map(([key, value]) => {
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return `${key}=${text}`;
  });
}

/** The manual says that a tool is left out if it runs only as a task. */
function isCallable(tool) {
  return tool.execution?.taskSupport !== "required";
}

/** A tool that is meant for the server's App alone must not reach a model. */
function isForModels(tool) {
  return tool._meta?.ui?.visibility?.includes("model") ?? true;
}

/** Some servers offer more to us than to the direct client, since we can answer their questions. */
function assertOffers(actual, expected, prefix = "") {
  const tools = new Map(actual.tools.map((tool) => [tool.name, tool]));
  for (const { name, inputSchema } of expected.tools.filter(isCallable)) {
    assert.ok(tools.has(prefix + name), `The tool ${name} is missing.`);
    assert.deepEqual(tools.get(prefix + name).inputSchema, inputSchema);
  }
  assert.deepEqual(
    actual.prompts.map(({ name }) => name).sort(),
    expected.prompts.map(({ name }) => prefix + name).sort(),
  );
  assert.deepEqual(
    actual.resources.map(({ uri }) => uri).sort(),
    expected.resources.map(({ uri }) => uri).sort(),
  );
}

async function checkCall(home, server) {
  const [tool, input] = server.call;
  const args = ["call", server.name, tool, ...typed(input)];
  const call = await home.run(BINARY, args);
  if (server.error) {
    assert.equal(call.code, 1, String(call));
    assert.match(call.stdout + call.stderr, server.error);
  } else {
    assert.equal(call.code, 0, String(call));
    assert.match(call.stdout, server.answer);
  }
}

/** A server reports a failure either in a result or as an error of the protocol. */
async function proxiedCall(client, server) {
  const [tool, input] = server.call;
  const name = `${server.name}__${tool}`;
  try {
    const result = await client.callTool({ name, arguments: input });
    const text = result.content.map((part) => part.text).join("\n");
    return { isError: Boolean(result.isError), text };
  } catch (error) {
    return { isError: true, text: error.message };
  }
}

function assertAnswer({ isError, text }, server) {
  assert.equal(isError, Boolean(server.error), text);
  assert.match(text, server.error ?? server.answer);
}

/** Entries as people get them wrong, and a restart, after which the server knows no session. */
async function checkListener(t, home, server, proxy) {
  await t.test("proxy, after the server has restarted", async () => {
    const { client } = await connect(home, proxy);
    await server.child.stop();
    await startListener(home, server);
    // A call that meets the lost session is never sent twice, so only the next one must work.
    const first = await proxiedCall(client, server);
    if (!first.text.includes("was not repeated")) assertAnswer(first, server);
    assertAnswer(await proxiedCall(client, server), server);
  });
  await proxy.child.stop();

  async function callWith(entry) {
    await home.ours("set", server.name, JSON.stringify(entry));
    await checkCall(home, server);
  }
  const { url, headers } = server;
  await t.test("call, with no transport", () => callWith({ url, headers }));
  if (server.transport === "sse") {
    await t.test("call, with streamable HTTP in place of SSE", () =>
      callWith({ url, headers, transport: "streamable-http" }),
    );
  }
  if (server.refusal) {
    await t.test("add, without the token", async () => {
      const flags = addFlags({ ...server, headers: {} });
      const add = await home.run(BINARY, ["add", "other", ...flags]);
      assert.equal(add.code, 1, String(add));
      assert.match(add.stderr, server.refusal);
    });
  }
}

async function checkServer(t, row) {
  const home = new Home(t);
  const server = await setUp(home, row);
  const offer = await directOffer(home, server);
  assert.notEqual(offer.tools.length, 0);
  t.diagnostic(
    `${offer.tools.length} tools, ${offer.prompts.length} prompts, ` +
      `${offer.resources.length} resources`,
  );

  await home.ours("add", server.name, ...addFlags(server));

  await t.test("inspect", async () => {
    const inspect = await home.ours("inspect", server.name, "--json");
    assertOffers(inspect.json, offer);
  });
  if (server.call) await t.test("call", () => checkCall(home, server));

  const proxied = { ...offer, tools: offer.tools.filter(isForModels) };
  const proxy = await listen(home, ["proxy", "--wait", "120"]);
  for (const stateless of [false, true]) {
    await t.test(`proxy, to a client of SDK ${stateless ? 2 : 1}`, async () => {
      const { client } = await connect(home, proxy, { stateless });
      assertOffers(await offerTo(client), proxied, `${server.name}__`);
      if (server.call) assertAnswer(await proxiedCall(client, server), server);
    });
  }
  if (server.url) await checkListener(t, home, server, proxy);
}

describe("servers", { concurrency: 2 }, () => {
  for (const row of servers) {
    const [release] = row.npm ?? row.pypi;
    const title = `${release} (${row.sdk}) over ${row.transport}`;
    test(title, { concurrency: 1 }, (t) => checkServer(t, row));
  }
});
