// Clients of a `proxy --http --on-demand` that is already running.
import assert from "node:assert/strict";
import { request as httpRequest } from "node:http";
import { json } from "node:stream/consumers";

/** Opens a session. Returns a function that calls a tool and gives the result's text. */
export async function connect({ url, headers }) {
  function post(sessionHeaders, method, params) {
    const options = {
      method: "POST",
      headers: { ...headers, ...sessionHeaders },
    };
    return new Promise((resolve, reject) => {
      const request = httpRequest(url, options, resolve);
      request.on("error", reject);
      request.end(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }));
    });
  }

  const response = await post({}, "initialize", {
    protocolVersion: "2025-11-25",
    capabilities: {},
  });
  response.resume();
  const session = { "mcp-session-id": response.headers["mcp-session-id"] };
  return async (name, input) => {
    const params = { name, arguments: input };
    const { result, error } = await json(
      await post(session, "tools/call", params),
    );
    assert.equal(error, undefined);
    assert.ok(!result.isError, "the tool failed");
    return result.content[0].text;
  };
}

/** Has a fixture server give this many bytes of text. */
export function echo(call, server, bytes) {
  const input = { text: "x", times: bytes };
  return call("call_tool", { name: `${server}__echo`, arguments: input });
}

/** Searches the whole catalog for one tool. */
export async function search(call) {
  assert.match(
    await call("search_tools", { query: "t9999" }),
    /catalog__t9999/,
  );
}
