// What a new user does first, with an installed binary.
import assert from "node:assert/strict";
import { test } from "node:test";

import { BINARY, Home } from "../lib/home.mjs";

test("a server is added and probed", async (t) => {
  const home = new Home(t);
  await home.ours("add", "memory", "--command", "mcp-server-memory");
  const probe = await home.ours("probe", "memory", "--json");
  assert.ok(probe.json.tools.includes("memory__read_graph"));
});

test("the settings page and its script are served", async (t) => {
  const ui = new Home(t).start(BINARY, ["ui", "--port", "0", "--no-open"]);
  const [url] = await ui.printed(/^http\S+(?=\n)/);
  const login = await fetch(url, { redirect: "manual" });
  const [cookie] = login.headers.get("set-cookie").split(";");

  const pageUrl = new URL("/settings/mcp", url);
  const page = await fetch(pageUrl, { headers: { cookie } });
  const [, scriptPath] = /src="([^"]+)"/.exec(await page.text());
  const script = await fetch(new URL(scriptPath, url));
  assert.equal(script.status, 200);
});
