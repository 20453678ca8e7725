// What a new user does first, with an installed binary.
import assert from "node:assert/strict";
import { test } from "node:test";

import { BINARY, Home } from "../lib/home.mjs";

test("a server is added and probed, and the settings page is served", async (t) => {
  const home = new Home(t);
  await home.ours("add", "memory", "--command", "mcp-server-memory");
  assert.ok(
    (await home.ours("probe", "memory", "--json")).json.tools.includes(
      "memory__read_graph",
    ),
  );
  const [url] = await home
    .start(BINARY, ["ui", "--port", "0", "--no-open"])
    .printed(/^http\S+(?=\n)/);
  const cookie = (await fetch(url, { redirect: "manual" })).headers
    .get("set-cookie")
    .split(";")[0];
  const page = await (
    await fetch(new URL("/settings/mcp", url), { headers: { cookie } })
  ).text();
  assert.equal(
    (await fetch(new URL(/src="([^"]+)"/.exec(page)[1], url))).status,
    200,
  );
});
