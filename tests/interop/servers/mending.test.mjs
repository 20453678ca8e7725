// What the proxy makes of an odd server, judged by the official clients.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { Home } from "../lib/home.mjs";
import { connect, listen, peer } from "../lib/mcp.mjs";

const { ElicitRequestSchema } = peer("@modelcontextprotocol/sdk/types.js");

const ODD_TOOL_COUNT = 29;
const PROXY = ["proxy", "--no-prefix", "--servers", "odd", "--wait", "30"];

/** The definition of the odd server, with these arguments. */
function oddServer(...args) {
  const script = join(import.meta.dirname, "odd-server.mjs");
  return { command: process.execPath, args: [script, ...args] };
}

for (const stateless of [false, true]) {
  const kind = stateless ? "stateless client" : "client with a session";
  test(`a ${kind} lists and calls every odd item`, async (t) => {
    const home = new Home(t).withServers({ odd: oddServer() });
    const proxy = await connect(home, PROXY, { stateless });

    const names = await proxy.toolNames();
    assert.equal(names.length, ODD_TOOL_COUNT);
    for (const name of names) {
      await t.test(name, () => proxy.call(name));
    }
    const { prompts } = await proxy.client.listPrompts();
    assert.deepEqual(prompts, [{ name: "p", arguments: [] }]);
    const { resources } = await proxy.client.listResources();
    assert.partialDeepStrictEqual(resources, [{ uri: "odd://a" }]);
  });
}

test("a stateless server's URL elicitation gets the id that an older client needs", async (t) => {
  const home = new Home(t).withServers({ odd: oddServer("--stateless") });
  const ids = [];
  const proxy = await connect(home, PROXY, {
    capabilities: { elicitation: { url: {} } },
    prepare(client) {
      client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
        ids.push(params.elicitationId);
        return { action: "accept" };
      });
    },
  });

  const params = { name: "plain", arguments: { visit: true } };
  for (let round = 0; round < 2; round += 1) {
    const { content } = await proxy.client.callTool(params);
    assert.equal(content[0].text, "accept");
  }
  assert.equal(new Set(ids).size, 2);
});

test("a stateless client is told which servers there are", async (t) => {
  const home = new Home(t).withServers({ odd: oddServer() });
  const http = await listen(home, ["proxy", "--on-demand"]);
  await (await connect(home, http)).call("search_tools", { query: "plain" });

  const { client } = await connect(home, http, { stateless: true });
  assert.match(client.getInstructions(), /- odd \(tools: \d+\)/);
});
