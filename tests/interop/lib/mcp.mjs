// The official MCP clients, connected to our binary.
import assert from "node:assert/strict";
import { createRequire } from "node:module";

import { BINARY } from "./home.mjs";

export const peer = createRequire(`${process.env.OPENCLAW_REF}/`);
const PATIENCE = { timeout: 180_000 };
const TOKEN = "listener-s3cret";

/** The SDK of the handshake era, or with `stateless` the one of 2026-07-28. */
function sdk(stateless) {
  if (stateless)
    return {
      ...peer("@modelcontextprotocol/client"),
      ...peer("@modelcontextprotocol/client/stdio"),
    };
  return Object.assign(
    {},
    ...["index", "stdio", "streamableHttp"].map((name) =>
      peer(`@modelcontextprotocol/sdk/client/${name}.js`),
    ),
  );
}

/** Starts `serve` or `proxy` on HTTP, and gives its address. */
export async function listen(home, args) {
  home.write("listener.token", TOKEN, 0o600);
  const child = home.start(BINARY, [
    ...args,
    "--http",
    "0",
    "--http-token-file",
    "listener.token",
  ]);
  const [url] = await child.printed(/http:\/\/\S+\/mcp/);
  return { child, url, headers: { authorization: `Bearer ${TOKEN}` } };
}

/** `to` is a list of arguments for stdio, or what `listen` gave. `prepare` may add handlers before it connects. */
export async function connect(
  home,
  to,
  { stateless, capabilities = {}, prepare } = {},
) {
  const { Client, StdioClientTransport, StreamableHTTPClientTransport } =
    sdk(stateless);
  const client = new Client(
    { name: "interop", version: "1" },
    {
      capabilities,
      ...(stateless && { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
    },
  );
  const notifications = [];
  client.fallbackNotificationHandler = async (notification) =>
    notifications.push(notification);
  prepare?.(client);
  const transport = Array.isArray(to)
    ? new StdioClientTransport({
        command: BINARY,
        args: to,
        env: home.env,
        cwd: home.root,
        stderr: "ignore",
      })
    : new StreamableHTTPClientTransport(new URL(to.url), {
        requestInit: { headers: to.headers },
      });
  await client.connect(transport, PATIENCE);
  home.onClose(() => client.close());

  const attempt = (name, input = {}) =>
    client.callTool(
      { name, arguments: input },
      ...(stateless ? [PATIENCE] : [undefined, PATIENCE]),
    );
  async function call(name, input) {
    const result = await attempt(name, input);
    assert.ok(!result.isError, result.content[0]?.text);
    return result.structuredContent ?? result.content[0].text;
  }
  async function refusal(name, input) {
    const result = await attempt(name, input);
    assert.ok(result.isError, JSON.stringify(result));
    return result.content[0].text;
  }
  const heard = (method) =>
    notifications
      .filter((one) => one.method === `notifications/${method}`)
      .map((one) => one.params);
  const toolNames = async () =>
    (await client.listTools()).tools.map(({ name }) => name);
  return { client, call, refusal, heard, toolNames };
}
