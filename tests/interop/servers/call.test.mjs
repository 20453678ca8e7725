// Real servers, called from the shell.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";

import { startEverything } from "../lib/fixtures/everything.mjs";
import { BINARY, Home } from "../lib/home.mjs";

test("server-everything", async (t) => {
  const home = new Home(t);
  const sseUrl = await startEverything(home, "sse");
  const httpUrl = await startEverything(home, "streamableHttp");
  const servers = {
    stdio: { command: "mcp-server-everything" },
    sse: { url: sseUrl, transport: "sse" },
    http: { url: httpUrl, transport: "streamable-http" },
    sseUnstated: { url: sseUrl },
    httpUnstated: { url: httpUrl },
  };
  home.withServers(servers);

  async function call(...args) {
    const child = await home.ours("call", ...args);
    return child.stdout;
  }

  for (const name of Object.keys(servers)) {
    await t.test(`answers over the transport ${name}`, async () => {
      assert.match(await call(name, "get-sum", "a=2", "b=40"), /is 42/);
    });
  }

  await t.test("has its tools, resources and prompts inspected", async () => {
    const { stdout } = await home.ours("inspect", "http");
    assert.match(
      stdout,
      /get-sum\(a: number, b: number\)[^]*Resources[^]*args-prompt\(city, state\?\)/,
    );
  });

  await t.test("gives a prompt", async () => {
    const output = await call("sse", "--prompt", "args-prompt", "city=Oslo");
    assert.match(output, /Oslo/);
  });

  await t.test("gives a resource", async () => {
    const uri = "demo://resource/dynamic/text/1";
    assert.match(await call("http", "--resource", uri), /Resource 1/);
  });

  await t.test("has its elicitation declined without a terminal", async () => {
    assert.match(await call("http", "trigger-elicitation-request"), /declined/);
  });

  await t.test("has its image saved", async () => {
    const output = await call("stdio", "get-tiny-image", "--save", "out");
    assert.match(output, /\[image\/png, \d+ bytes\]/);
    assert.deepEqual(readdirSync(home.path("out")), ["content-1.png"]);
  });
});

test("server-filesystem and server-memory", async (t) => {
  const home = new Home(t);
  await home.ours(
    "add",
    "files",
    "--command=mcp-server-filesystem",
    `--arg=${home.root}`,
  );
  await home.ours(
    "add",
    "memory",
    "--command=mcp-server-memory",
    `--env=MEMORY_FILE_PATH=${home.path("memory.jsonl")}`,
  );

  await t.test("get digits as text if the schema asks for text", async () => {
    const path = `path=${home.path("a.txt")}`;
    await home.ours("call", "files", "write_file", path, "content=007");
    assert.equal(home.read("a.txt"), "007");
  });

  await t.test("make the call fail if the tool reports an error", async () => {
    const args = ["call", "files", "read_text_file", "path=/outside"];
    const call = await home.run(BINARY, args);
    assert.equal(call.code, 1);
    assert.match(call.stdout + call.stderr, /Access denied/);
  });

  await t.test("get arguments from stdin, and give JSON", async () => {
    const garden = { name: "garden", entityType: "place", observations: [] };
    const input = JSON.stringify({ entities: [garden] });
    const create = ["call", "memory", "create_entities", "--args", "-"];
    await home.succeed(BINARY, create, { input });

    const search = ["call", "memory", "search_nodes", "query=gard", "--json"];
    const { json } = await home.ours(...search);
    assert.equal(json.structuredContent.entities[0].name, "garden");
  });

  await t.test("are listed by OpenClaw too", async () => {
    const { stdout } = await home.openclaw("list");
    assert.match(stdout, /files[^]*memory/);
  });
});
