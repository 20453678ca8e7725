// The real OpenClaw reads what we add to a stored login, and can refresh that login.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";

import { startProvider } from "../lib/fixtures/oauth.mjs";
import { Home } from "../lib/home.mjs";

/** It has every field that we add to a login. */
const SAMPLE = new URL("../../cli/stored/login-format-1.json", import.meta.url);
/** Nothing is sent there. With this redirect URL, `login` leaves the rest to `--code`. */
const REDIRECT_URL = "https://app.example/callback";

async function setUp(t) {
  const home = new Home(t);
  const provider = await startProvider(home);
  home.withServers({ docs: provider.definition(REDIRECT_URL) });
  return { home, provider };
}

/** Returns the parameters of the authorization URL. */
async function logIn(home, ...flags) {
  const begun = await home.ours("login", "docs", "--no-open", ...flags);
  const url = new URL(begun.stdout.split("\n")[1]);
  const page = await fetch(url, { redirect: "manual" });
  await home.ours("login", "docs", "--code", page.headers.get("location"));
  return url.searchParams;
}

test("OpenClaw refreshes our login, and keeps the options that it remembers", async (t) => {
  const { home, provider } = await setUp(t);
  await logIn(home, "--no-resource", "--param", "access_type=offline");

  // A challenge makes OpenClaw find the provider anew, and compare it with the stored one.
  provider.accepted.clear();
  await home.openclaw("probe");
  assert.equal(provider.refreshes, 1);

  const asked = await logIn(home, "--force");
  assert.equal(asked.get("access_type"), "offline");
  assert.equal(asked.get("resource"), null);
});

test("OpenClaw reads the stored sample of a login", async (t) => {
  const { home } = await setUp(t);
  await home.ours("logout", "docs");
  const path = home.path(".openclaw/state/openclaw.sqlite");
  const database = new DatabaseSync(path);
  database
    .prepare("UPDATE mcp_oauth_stores SET store_json = ?")
    .run(readFileSync(SAMPLE, "utf8"));
  database.close();

  const status = await home.openclaw("status", "--json");
  assert.equal(status.json.servers[0].authStatus.state, "authorized");
});
