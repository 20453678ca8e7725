// The official MCP clients, connected to our binary.
import assert from "node:assert/strict";
import { createRequire } from "node:module";

import { BINARY } from "./home.mjs";

/** `require` for the packages that tests/interop/package.json installs. */
export const peer = createRequire(`${process.env.OPENCLAW_REF}/`);

const REQUEST_OPTIONS = { timeout: 180_000 };
const HTTP_TOKEN = "listener-s3cret";
const STATELESS_VERSION = "2026-07-28";

/** The SDK for the versions of MCP that begin with `initialize`. */
function handshakeSdk() {
  return {
    ...peer("@modelcontextprotocol/sdk/client/index.js"),
    ...peer("@modelcontextprotocol/sdk/client/stdio.js"),
    ...peer("@modelcontextprotocol/sdk/client/streamableHttp.js"),
  };
}

/** The SDK for the stateless version of MCP. */
function statelessSdk() {
  return {
    ...peer("@modelcontextprotocol/client"),
    ...peer("@modelcontextprotocol/client/stdio"),
  };
}

/** Starts `serve` or `proxy` on HTTP. Returns what a client needs to connect. */
export async function listen(home, args) {
  home.write("listener.token", HTTP_TOKEN, 0o600);
  const httpFlags = ["--http", "0", "--http-token-file", "listener.token"];
  const child = home.start(BINARY, [...args, ...httpFlags]);
  const [url] = await child.printed(/http:\/\/\S+\/mcp/);
  return { child, url, headers: { authorization: `Bearer ${HTTP_TOKEN}` } };
}

function createTransport(sdk, home, target) {
  if (Array.isArray(target)) {
    return new sdk.StdioClientTransport({
      command: BINARY,
      args: target,
      env: home.env,
      cwd: home.root,
      stderr: "ignore",
    });
  }
  return new sdk.StreamableHTTPClientTransport(new URL(target.url), {
    requestInit: { headers: target.headers },
  });
}

/**
 * Connects an official client. `target` is either our binary's arguments, for
 * stdio, or the result of `listen`, for HTTP. `prepare` gets the client before
 * it connects, to add request handlers.
 */
export async function connect(home, target, options = {}) {
  const { stateless, capabilities = {}, prepare } = options;
  const sdk = stateless ? statelessSdk() : handshakeSdk();
  const clientOptions = { capabilities };
  if (stateless) {
    clientOptions.versionNegotiation = { mode: { pin: STATELESS_VERSION } };
  }
  const client = new sdk.Client(
    { name: "interop", version: "1" },
    clientOptions,
  );
  const notifications = [];
  client.fallbackNotificationHandler = async (notification) => {
    notifications.push(notification);
  };
  prepare?.(client);
  await client.connect(createTransport(sdk, home, target), REQUEST_OPTIONS);
  home.onClose(() => client.close());

  function callTool(name, input = {}) {
    const params = { name, arguments: input };
    if (stateless) {
      return client.callTool(params, REQUEST_OPTIONS);
    }
    // The older SDK takes a result schema as its second argument.
    return client.callTool(params, undefined, REQUEST_OPTIONS);
  }

  /** Calls a tool, which must succeed. Returns its structured content or text. */
  async function call(name, input) {
    const result = await callTool(name, input);
    assert.ok(!result.isError, result.content[0]?.text);
    return result.structuredContent ?? result.content[0].text;
  }

  /** Calls a tool, which must report an error. Returns the error's text. */
  async function refusal(name, input) {
    const result = await callTool(name, input);
    assert.ok(result.isError, JSON.stringify(result));
    return result.content[0].text;
  }

  /** The params of every `notifications/<method>` received so far. */
  function heard(method) {
    return notifications
      .filter((received) => received.method === `notifications/${method}`)
      .map((received) => received.params);
  }

  async function toolNames() {
    const { tools } = await client.listTools();
    return tools.map((tool) => tool.name);
  }

  return { client, call, refusal, heard, toolNames };
}
