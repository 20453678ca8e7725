// The HTTP server behind the lab's mock services, and waiting for the Gateway.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

import { listenOnLoopback, until } from "../processes.mjs";

const GATEWAY_TIMEOUT_MS = 180_000;
const EXTRA_POLL_INTERVAL_MS = 100;

/**
 * Serves `handle(url, body, response)` on a free loopback port. `body` is the
 * parsed JSON or multipart form. The value that `handle` returns is sent as
 * JSON, unless `handle` has ended the response itself.
 */
export async function serve(handle) {
  const server = createServer(async (request, response) => {
    let answer;
    try {
      const url = new URL(request.url, "http://127.0.0.1");
      answer = await handle(url, await readBody(request), response);
    } catch (error) {
      response.statusCode = 500;
      answer = { error: error.message };
    }
    if (!response.writableEnded) {
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify(answer ?? null));
    }
  });
  const port = await listenOnLoopback(server);

  async function close() {
    const closed = once(server, "close");
    server.close();
    server.closeAllConnections();
    await closed;
  }

  return { port, url: `http://127.0.0.1:${port}`, close };
}

async function readBody(request) {
  const bytes = await buffer(request);
  const contentType = request.headers["content-type"] ?? "";
  if (contentType.startsWith("multipart/")) {
    return parseForm(bytes, contentType);
  }
  return bytes.length > 0 ? JSON.parse(bytes) : {};
}

/** The fields of a multipart form. A file becomes its name and size. */
async function parseForm(bytes, contentType) {
  const headers = { "content-type": contentType };
  const form = await new Response(bytes, { headers }).formData();
  const fields = {};
  for (const [name, value] of form) {
    if (typeof value === "string") {
      fields[name] = value;
    } else {
      fields[name] = { name: value.name, size: value.size };
    }
  }
  return fields;
}

/**
 * Like `until`, but for a busy Gateway: it waits longer, and checks less often
 * so as not to add to the Gateway's load.
 */
export function patiently(description, check, timeoutMs = GATEWAY_TIMEOUT_MS) {
  async function checkSlowly() {
    const result = await check();
    if (!result) {
      await sleep(EXTRA_POLL_INTERVAL_MS);
    }
    return result;
  }
  return until(checkSlowly, description, timeoutMs);
}
