// What a new user does first, with an installed binary.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { BINARY, Home } from "../lib/home.mjs";

const ADD_MEMORY = "add memory -- npx -y @modelcontextprotocol/server-memory";

/** A home in which `npx` finds the pinned servers, and asks no registry. */
function offlineHome(t) {
  const home = new Home(t).write(".npmrc", "offline=true\n");
  const peers = join(process.env.OPENCLAW_REF, "node_modules");
  symlinkSync(peers, home.path("node_modules"));
  return home;
}

test("there is no Rust and no compiler on the PATH", async (t) => {
  for (const tool of ["cargo", "rustc", "cc"]) {
    const lookup = await new Home(t).run("sh", ["-c", `command -v ${tool}`]);
    assert.equal(lookup.stdout, "");
  }
});

test("a server is added, probed and called, as the README shows", async (t) => {
  const home = offlineHome(t);
  await home.succeed("openclaw-mcp", ADD_MEMORY.split(" "));
  const probe = await home.ours("probe", "memory", "--json");
  assert.ok(probe.json.tools.includes("memory__read_graph"));
  const call = await home.ours("call", "memory", "read_graph");
  assert.deepEqual(call.json, { entities: [], relations: [] });
});

test("the daemon starts, runs a server for a call, and stops", async (t) => {
  const home = offlineHome(t);
  await home.ours(...ADD_MEMORY.split(" "));
  home.onClose(() => home.run(BINARY, ["daemon", "stop"]));
  await home.ours("daemon", "start");

  await home.ours("call", "memory", "read_graph");
  const status = await home.ours("daemon", "status", "--json");
  assert.partialDeepStrictEqual(status.json.servers, [
    { name: "memory", state: "running" },
  ]);

  await home.ours("daemon", "stop");
  const stopped = await home.run(BINARY, ["daemon", "status"]);
  assert.equal(stopped.code, 1);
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
