// The README's first command, on a machine that has never run it.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";

import { Home } from "../lib/home.mjs";

const README = new URL("../../../README.md", import.meta.url);

test("the README's first command downloads and saves a server that answers", async (t) => {
  const home = new Home(t).withNetwork();
  const readme = readFileSync(README, "utf8");
  const [command] = /\badd memory -- npx .*/.exec(readme);

  await home.ours(...command.trim().split(/ +/));
  assert.ok(existsSync(home.path(".npm/_npx")), "npx used another cache.");

  const call = await home.ours("call", "memory", "read_graph");
  assert.deepEqual(call.json, { entities: [], relations: [] });
});
