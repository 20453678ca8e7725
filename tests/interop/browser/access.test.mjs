// Which requests the settings page's server refuses, given a real browser's session.
import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { after, test } from "node:test";

import { openUi } from "./page.mjs";
import { homeWithServers } from "./registry.mjs";

const MAX_BODY_BYTES = 20 * 1024 * 1024;

const home = homeWithServers();
const { page, origin, context, waitForText } = await openUi(home);
after(() => home.close());
await waitForText("tracker");

const [sessionCookie] = await context.cookies();
const cookie = `${sessionCookie.name}=${sessionCookie.value}`;
const key = await page.evaluate(() => localStorage.getItem("openclaw-mcp-key"));
const session = { cookie, "x-openclaw-key": key };

/** Sends a GET, or with a body a POST. Unlike `fetch`, it can set any header. */
async function send(path, headers, body) {
  const method = body === undefined ? "GET" : "POST";
  const outgoing = request(origin + path, { method, headers });
  outgoing.end(body);
  const [response] = await once(outgoing, "response");
  response.resume();
  return response;
}

async function statusOf(path, headers, body) {
  const response = await send(path, headers, body);
  return response.statusCode;
}

test("the page needs the session's cookie, which scripts cannot read", async () => {
  assert.equal(await statusOf("/settings/mcp", { cookie }), 200);
  assert.equal(await statusOf("/settings/mcp", {}), 401);
  assert.equal(await statusOf("/settings/mcp?token=wrong", {}), 401);
  assert.equal(sessionCookie.httpOnly, true);
});

test("the API needs both the cookie and the key", async () => {
  assert.equal(await statusOf("/api/state", session), 200);
  assert.equal(await statusOf("/api/state", { cookie }), 401);
  assert.equal(await statusOf("/api/state", { "x-openclaw-key": key }), 401);
});

for (const [name, value] of [
  ["origin", "http://127.0.0.1:1"],
  ["host", "rebound.example"],
  ["x-forwarded-for", "192.0.2.1"],
]) {
  test(`a request with ${name}: ${value} is refused`, async () => {
    const headers = { ...session, [name]: value };
    assert.equal(await statusOf("/api/state", headers), 403);
  });
}

test("the page cannot be framed, and loads nothing by default", async () => {
  const { headers } = await send("/settings/mcp", session);
  assert.match(
    headers["content-security-policy"],
    /default-src 'none'.*frame-ancestors 'none'/,
  );
});

test("a request of 20 MiB is read, and a larger one is refused", async () => {
  const headers = { ...session, "content-type": "application/json" };
  const json = JSON.stringify({ name: "tracker", enabled: true });
  function sendPadded(bytes) {
    return statusOf("/api/servers/enable", headers, json.padEnd(bytes));
  }
  assert.equal(await sendPadded(MAX_BODY_BYTES), 200);
  // With only one byte too many, the server reads the whole request before it
  // answers. With more, it may close the connection while we are still writing.
  assert.equal(await sendPadded(MAX_BODY_BYTES + 1), 413);
});
