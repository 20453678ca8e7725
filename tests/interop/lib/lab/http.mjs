// Serving and waiting, for the lab's loopback servers.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

import { until } from "../processes.mjs";

/**
 * Serves `handle(url, body, response)` on a free loopback port. `body` is the parsed JSON or
 * multipart form. What `handle` returns is sent as JSON, unless it ended the response itself.
 */
export async function serve(handle) {
  const server = createServer(async (request, response) => {
    let answer;
    try {
      answer = await handle(
        new URL(request.url, "http://127.0.0.1"),
        await readBody(request),
        response,
      );
    } catch (error) {
      response.statusCode = 500;
      answer = { error: error.message };
    }
    if (response.writableEnded) return;
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify(answer ?? null));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  function close() {
    const closed = once(server.close(), "close");
    server.closeAllConnections();
    return closed;
  }
  return { port, url: `http://127.0.0.1:${port}`, close };
}

async function readBody(request) {
  const bytes = await buffer(request);
  const type = request.headers["content-type"] ?? "";
  if (!type.startsWith("multipart/"))
    return bytes.length ? JSON.parse(bytes) : {};
  const form = await new Response(bytes, {
    headers: { "content-type": type },
  }).formData();
  const describe = (value) =>
    typeof value === "string" ? value : { name: value.name, size: value.size };
  return Object.fromEntries(
    [...form].map(([name, value]) => [name, describe(value)]),
  );
}

/** Like the shared `until`, with the patience that a busy Gateway needs, and a pause so as not to add to its load. */
export function patiently(what, probe, patienceMs = 180_000) {
  return until(async () => (await probe()) || sleep(100), what, patienceMs);
}
