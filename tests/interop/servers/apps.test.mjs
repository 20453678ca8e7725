// The official example of an MCP App behind the proxy.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Home } from "../lib/home.mjs";
import { connect } from "../lib/mcp.mjs";

const react = { command: "mcp-server-basic-react", args: ["--stdio"] };
const APPS = { mimeTypes: ["text/html;profile=mcp-app"] };
const capabilities = { extensions: { "io.modelcontextprotocol/ui": APPS } };

for (const stateless of [false, true]) {
  const kind = stateless ? "stateless host" : "host";
  test(`a ${kind} of Apps can forward the call of an App`, async (t) => {
    const home = new Home(t).withServers({ react });
    const options = { stateless, capabilities };
    const host = await connect(home, ["proxy", "--wait", "30"], options);
    const { tools } = await host.client.listTools();
    const forApp = tools.find(({ name }) => name === "get-time");
    assert.deepEqual(forApp._meta.ui.visibility, ["app"]);

    const uri = forApp._meta.ui.resourceUri;
    const { contents } = await host.client.readResource({ uri });
    assert.equal(contents[0].mimeType, APPS.mimeTypes[0]);
    assert.match(JSON.stringify(await host.call("get-time")), /\d{4}-\d\d-/);
  });
}
