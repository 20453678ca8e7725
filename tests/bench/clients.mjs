// Minimal MCP clients. The official SDK's own cost would hide what is measured.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Agent, request as httpRequest } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

import { listen } from "../interop/lib/mcp.mjs";

const HTTP_TIMEOUT_MS = 10_000;
const INITIALIZE_PARAMS = {
  protocolVersion: "2025-11-25",
  capabilities: {},
  clientInfo: { name: "bench", version: "1" },
};

/**
 * Starts a server on stdio and initializes it. `onNotification` gets the method
 * of each notification.
 */
export async function connectStdio(home, [program, ...args], onNotification) {
  const child = spawn(program, args, {
    env: home.env,
    cwd: home.root,
    stdio: ["pipe", "pipe", "ignore"],
  });
  const exited = once(child, "exit");
  const pendingRequests = new Map();
  let lastId = 0;

  child.on("exit", () => {
    for (const resolve of pendingRequests.values()) {
      resolve({ error: `${program} has exited.` });
    }
  });
  createInterface({ input: child.stdout }).on("line", (line) => {
    const message = JSON.parse(line);
    if (message.method) {
      onNotification?.(message.method);
    } else {
      const resolve = pendingRequests.get(message.id);
      pendingRequests.delete(message.id);
      resolve(message);
    }
  });

  function send(message) {
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  async function request(method, params) {
    lastId += 1;
    const response = Promise.withResolvers();
    pendingRequests.set(lastId, response.resolve);
    send({ id: lastId, method, params });
    const { result, error } = await response.promise;
    if (error || result.isError) {
      assert.fail(JSON.stringify(error ?? result));
    }
    return result;
  }

  function call(name, input) {
    return request("tools/call", { name, arguments: input });
  }

  async function close() {
    child.stdin.end();
    await exited;
  }

  await request("initialize", INITIALIZE_PARAMS);
  send({ method: "notifications/initialized" });
  return { pid: child.pid, request, call, close };
}

/**
 * Starts a proxy on HTTP with `count` clients. Each has a session of its own,
 * and all use the same request id, so a response sent to the wrong one shows.
 * A client's `call` resolves with the whole JSON-RPC response.
 */
export async function startProxyWithClients(home, count) {
  const { child, url, headers } = await listen(home, ["proxy"]);
  const agent = new Agent({ keepAlive: true });
  home.onClose(() => agent.destroy());

  function post(sessionHeaders, method, params) {
    const options = {
      method: "POST",
      agent,
      headers: { ...headers, ...sessionHeaders },
      signal: AbortSignal.timeout(HTTP_TIMEOUT_MS),
    };
    return new Promise((resolve, reject) => {
      const request = httpRequest(url, options, resolve);
      request.on("error", reject);
      request.end(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }));
    });
  }

  async function connectClient() {
    const response = await post({}, "initialize", INITIALIZE_PARAMS);
    response.resume();
    const session = { "mcp-session-id": response.headers["mcp-session-id"] };
    async function call(name, input) {
      const params = { name, arguments: input };
      return json(await post(session, "tools/call", params));
    }
    return { call };
  }

  const connecting = Array.from({ length: count }, connectClient);
  return { proxy: child, clients: await Promise.all(connecting) };
}
