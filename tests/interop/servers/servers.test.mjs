// Real servers, called from the shell and through the proxy.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";

import { BINARY, Home } from "../lib/home.mjs";
import { connect, listen, peer } from "../lib/mcp.mjs";
import { freePort, listening, until } from "../lib/processes.mjs";

const { CreateMessageRequestSchema, ElicitRequestSchema } = peer(
  "@modelcontextprotocol/sdk/types.js",
);
const [everything, memory] = [
  { command: "mcp-server-everything" },
  { command: "mcp-server-memory" },
];

async function remote(home, mode, path) {
  const port = await freePort();
  home.start("mcp-server-everything", [mode], { env: { PORT: port } });
  await listening(port);
  return `http://127.0.0.1:${port}/${path}`;
}

test("server-everything answers over every transport, stated or not", async (t) => {
  const home = new Home(t);
  const [sse, http] = await Promise.all([
    remote(home, "sse", "sse"),
    remote(home, "streamableHttp", "mcp"),
  ]);
  const servers = {
    stdio: everything,
    sse: { url: sse, transport: "sse" },
    http: { url: http, transport: "streamable-http" },
    bareSse: { url: sse },
    bareHttp: { url: http },
  };
  home.withServers(servers);
  for (const name of Object.keys(servers))
    assert.match(
      (await home.ours("call", name, "get-sum", "a=2", "b=40")).stdout,
      /is 42/,
      name,
    );
  assert.match(
    (await home.ours("inspect", "http")).stdout,
    /get-sum\(a: number, b: number\)[^]*Resources[^]*args-prompt\(city, state\?\)/,
  );
  assert.match(
    (await home.ours("call", "sse", "--prompt", "args-prompt", "city=Oslo"))
      .stdout,
    /Oslo/,
  );
  assert.match(
    (
      await home.ours(
        "call",
        "http",
        "--resource",
        "demo://resource/dynamic/text/1",
      )
    ).stdout,
    /Resource 1/,
  );
  assert.match(
    (await home.ours("call", "http", "trigger-elicitation-request")).stdout,
    /declined/,
  );
  assert.match(
    (await home.ours("call", "stdio", "get-tiny-image", "--save", "out"))
      .stdout,
    /\[image\/png, \d+ bytes\]/,
  );
  assert.deepEqual(readdirSync(home.path("out")), ["content-1.png"]);
});

test("server-filesystem and server-memory do their work", async (t) => {
  const home = new Home(t);
  await home.ours(
    "add",
    "files",
    "--command",
    "mcp-server-filesystem",
    "--arg",
    home.root,
  );
  await home.ours(
    "add",
    "memory",
    "--command",
    "mcp-server-memory",
    "--env",
    `MEMORY_FILE_PATH=${home.path("memory.jsonl")}`,
  );
  await home.ours(
    "call",
    "files",
    "write_file",
    `path=${home.path("a.txt")}`,
    "content=007",
  );
  assert.equal(home.read("a.txt"), "007");
  assert.equal(
    (
      await home.run(BINARY, [
        "call",
        "files",
        "read_text_file",
        "path=/outside",
      ])
    ).code,
    1,
  );
  const input = JSON.stringify({
    entities: [{ name: "garden", entityType: "place", observations: [] }],
  });
  await home.succeed(
    BINARY,
    ["call", "memory", "create_entities", "--args", "-"],
    { input },
  );
  assert.equal(
    (await home.ours("call", "memory", "search_nodes", "query=gard", "--json"))
      .json.structuredContent.entities[0].name,
    "garden",
  );
  assert.match((await home.openclaw("list")).stdout, /files[^]*memory/);
});

test("the proxy relays tools, prompts, resources and progress, and follows the config", async (t) => {
  const home = new Home(t).withServers({
    everything,
    self: { command: BINARY, args: ["proxy"] },
    dead: { command: "false" },
  });
  const proxy = await connect(home, [
    "proxy",
    "--wait",
    "30",
    "--log-calls",
    "calls.jsonl",
  ]);
  assert.deepEqual(
    (await proxy.toolNames()).filter(
      (name) => !name.startsWith("everything__"),
    ),
    [],
  );
  assert.match(
    (
      await proxy.client.getPrompt({
        name: "everything__args-prompt",
        arguments: { city: "Oslo" },
      })
    ).messages[0].content.text,
    /Oslo/,
  );
  assert.match(
    (await proxy.client.readResource({ uri: "demo://resource/dynamic/text/1" }))
      .contents[0].text,
    /Resource 1/,
  );
  const completed = await proxy.client.complete({
    ref: { type: "ref/prompt", name: "everything__completable-prompt" },
    argument: { name: "department", value: "E" },
  });
  assert.deepEqual(completed.completion.values, ["Engineering"]);

  const [progress, before] = [[], proxy.heard("tools/list_changed").length];
  const long = proxy.client.callTool(
    {
      name: "everything__trigger-long-running-operation",
      arguments: { duration: 3, steps: 3 },
    },
    undefined,
    { onprogress: (step) => progress.push(step.progress) },
  );
  await home.ours("set", "memory", JSON.stringify(memory));
  assert.match(
    (await home.ours("reload")).stdout,
    /Reloaded 1 running process\./,
  );
  await until(() => proxy.heard("tools/list_changed").length > before);
  assert.ok((await proxy.toolNames()).includes("memory__read_graph"));
  assert.match((await long).content[0].text, /completed/);
  assert.deepEqual(progress.slice(0, 2), [1, 2]);
  assert.partialDeepStrictEqual(JSON.parse(home.read("calls.jsonl")), {
    client: "interop",
    server: "everything",
    tool: "trigger-long-running-operation",
    outcome: "ok",
  });
});

test("a shared server's questions reach the client that called, in either generation", async (t) => {
  const home = new Home(t).withServers({ everything });
  const http = await listen(home, ["proxy", "--wait", "30"]);
  const [asked, capabilities] = [
    [],
    { sampling: {}, elicitation: { form: {} } },
  ];
  const answering = (name, stateless) =>
    connect(home, http, {
      stateless,
      capabilities,
      prepare(client) {
        const answer = (result) => () => asked.push(name) && result;
        client.setRequestHandler(
          stateless ? "sampling/createMessage" : CreateMessageRequestSchema,
          answer({
            role: "assistant",
            model: "m",
            content: { type: "text", text: `from ${name}` },
          }),
        );
        client.setRequestHandler(
          stateless ? "elicitation/create" : ElicitRequestSchema,
          answer({ action: "decline" }),
        );
      },
    });
  const [old, modern, bystander] = [
    await answering("old"),
    await answering("modern", true),
    await answering("bystander"),
  ];
  await old.toolNames();
  const busy = bystander.call("everything__trigger-long-running-operation", {
    duration: 1,
    steps: 1,
  });
  assert.match(
    await old.call("everything__trigger-sampling-request", { prompt: "p" }),
    /from old/,
  );
  await busy;
  assert.match(
    await modern.call("everything__trigger-sampling-request", { prompt: "p" }),
    /from modern/,
  );
  assert.match(
    await modern.call("everything__trigger-elicitation-request"),
    /declined/,
  );
  assert.deepEqual(asked, ["old", "modern", "modern"]);
});

test("on demand, three tools find and call the rest", async (t) => {
  const home = new Home(t).withServers({ everything, memory });
  const proxy = await connect(home, ["proxy", "--on-demand", "--wait", "30"]);
  assert.deepEqual(await proxy.toolNames(), [
    "search_tools",
    "describe_tool",
    "call_tool",
  ]);
  const [{ name }] = (
    await proxy.call("search_tools", { query: "sum of two numbers" })
  ).tools;
  assert.deepEqual(
    (await proxy.call("describe_tool", { name })).inputSchema.required,
    ["a", "b"],
  );
  assert.match(
    await proxy.call("call_tool", { name, arguments: { a: 1, b: 2 } }),
    /is 3/,
  );
});

test("notices do not pile up for a client that has no stream open", async (t) => {
  const home = new Home(t).withServers({ memory });
  const { url, headers } = await listen(home, ["proxy"]);
  const greeting = {
    jsonrpc: "2.0",
    id: 1,
    method: "initialize",
    params: { protocolVersion: "2025-11-25", capabilities: {} },
  };
  headers["mcp-session-id"] = (
    await fetch(url, {
      method: "POST",
      headers,
      body: JSON.stringify(greeting),
    })
  ).headers.get("mcp-session-id");
  for (let round = 0; round < 10; round++)
    await home.ours("reload", "--restart");
  const stream = await fetch(url, { headers });
  await fetch(url, { method: "DELETE", headers });
  assert.ok((await stream.text()).match(/tools\/list_changed/g).length <= 2);
});
