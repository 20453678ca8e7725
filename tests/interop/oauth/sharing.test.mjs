// Logins that OpenClaw and our binary share, against a provider whose refresh
// tokens rotate.
import assert from "node:assert/strict";
import { test } from "node:test";

import { startProvider } from "../lib/fixtures/oauth.mjs";
import { BINARY, Home } from "../lib/home.mjs";
import { DATABASE, expireAccessToken, query } from "../lib/login-database.mjs";
import { connect } from "../lib/mcp.mjs";
import { freePort, until } from "../lib/processes.mjs";

// On a busy machine, OpenClaw takes more than a minute to start.
const OPENCLAW_START_TIMEOUT_MS = 180_000;
const OUR_LOGIN = [BINARY, "login", "docs"];
const OPENCLAW_LOGIN = ["openclaw", "mcp", "login", "docs"];

/** A provider, and a home that has its server under the name "docs". */
async function setUp(t, providerOptions) {
  const home = new Home(t);
  const provider = await startProvider(home, providerOptions);
  const redirectUrl = `http://127.0.0.1:${await freePort()}/callback`;
  home.withServers({ docs: provider.definition(redirectUrl) });
  return { home, provider };
}

function schemaVersion(home) {
  const [row] = query(home, "PRAGMA user_version");
  return row.user_version;
}

function oauthLeases(home) {
  return query(
    home,
    "SELECT * FROM state_leases WHERE scope = 'core:mcp-oauth'",
  );
}

/** Starts a login command, and waits for the authorization URL that it prints. */
async function beginLogin(home, [program, ...args]) {
  const child = home.start(program, args);
  const [url] = await child.printed(/http\S+\/authorize\?\S+(?=\s)/);
  return { child, url };
}

/** Runs a login command, and visits its URL as the user's browser would. */
async function logIn(home, commandLine) {
  const { child, url } = await beginLogin(home, commandLine);
  await fetch(url);
  await child.finish();
  assert.equal(child.code, 0, String(child));
}

/** Asserts how often the token was refreshed, and that none was used twice. */
function assertRefreshes(provider, expected) {
  assert.equal(provider.refreshes, expected, "refreshes");
  assert.equal(provider.replays, 0, "replayed refresh tokens");
}

test("OpenClaw, given a login of ours,", async (t) => {
  const { home, provider } = await setUp(t);
  await logIn(home, OUR_LOGIN);
  assert.equal(home.permissions(DATABASE), 0o600);
  assert.equal(schemaVersion(home), 0);

  await t.test("adopts our database and uses the login", async () => {
    const probe = await home.openclaw("probe", "--json");
    assert.deepEqual(probe.json.tools, ["docs__search"]);
    assert.notEqual(schemaVersion(home), 0);
  });

  await t.test("refreshes it for both programs", async () => {
    expireAccessToken(home);
    await home.openclaw("probe");
    await home.ours("probe");
    assertRefreshes(provider, 1);
  });

  await t.test("is waited for while it refreshes", async () => {
    provider.refreshMs = 1500;
    expireAccessToken(home);
    const theirProbe = home.openclaw("probe");
    await until(
      () => provider.refreshes === 2,
      "OpenClaw's refresh to begin",
      OPENCLAW_START_TIMEOUT_MS,
    );
    await Promise.all([theirProbe, home.ours("probe"), home.ours("probe")]);
    assertRefreshes(provider, 2);
  });

  await t.test("sees our logout", async () => {
    await home.ours("logout", "docs");
    const status = await home.openclaw("status", "--json");
    assert.equal(status.json.servers[0].authStatus.state, "unauthenticated");
  });
});

test("we use OpenClaw's login, and twenty racing processes refresh it once", async (t) => {
  const { home, provider } = await setUp(t);
  await logIn(home, OPENCLAW_LOGIN);
  await home.ours("probe");

  provider.refreshMs = 300;
  expireAccessToken(home);
  const call = () => home.ours("call", "docs", "search");
  await Promise.all(Array.from({ length: 20 }, call));
  await home.openclaw("probe");
  assertRefreshes(provider, 1);
  assert.deepEqual(oauthLeases(home), []);
});

test("a client that was registered by hand works in both programs", async (t) => {
  const client = { id: "mine", secret: "client-s3cret" };
  const { home, provider } = await setUp(t, { client });
  const withoutClient = await home.run(BINARY, ["login", "docs"]);
  assert.match(
    withoutClient.stderr,
    /does not register clients[^]*--client-id/,
  );

  // The file has a byte-order mark and CRLF, as Notepad may save it.
  home.write("secret.txt", `\ufeff${client.secret}\r\n`);
  await logIn(home, [
    ...OUR_LOGIN,
    `--client-id=${client.id}`,
    "--client-secret-file=secret.txt",
  ]);
  expireAccessToken(home);
  await home.openclaw("probe");
  expireAccessToken(home);
  await home.ours("probe");
  assertRefreshes(provider, 2);
});

test("a killed login is finished from its URL, though a second one overlapped", async (t) => {
  const { home } = await setUp(t);
  const first = await beginLogin(home, OUR_LOGIN);
  const second = await home.ours("login", "docs");
  assert.ok(second.stdout.includes(first.url), String(second));
  assert.match(second.stderr, /cannot be taken here/);

  first.child.process.kill("SIGKILL");
  const response = await fetch(first.url, { redirect: "manual" });
  const redirect = response.headers.get("location");
  const finishWith = (url) => ["login", "docs", "--code", url];
  const wrongState = await home.run(BINARY, finishWith(`${redirect}x`));
  assert.match(wrongState.stderr, /another login/);
  await home.succeed(BINARY, finishWith(redirect));
  await home.ours("probe");
});

test("a running proxy uses a new login, and refreshes a rejected token once", async (t) => {
  const { home, provider } = await setUp(t);
  const proxy = await connect(home, ["proxy"]);
  assert.deepEqual(await proxy.toolNames(), []);

  await logIn(home, OUR_LOGIN);
  await until(
    () => proxy.heard("tools/list_changed").length > 0,
    "tools/list_changed",
  );
  const search = () => proxy.call("docs__search");
  assert.equal(await search(), "found");

  provider.accepted.clear();
  const results = await Promise.all([search(), search(), search()]);
  assert.deepEqual(results, ["found", "found", "found"]);
  assertRefreshes(provider, 1);
});

test("an interrupted refresh still stores the token that the provider has rotated", async (t) => {
  const { home, provider } = await setUp(t);
  await logIn(home, OUR_LOGIN);
  provider.refreshMs = 1000;
  expireAccessToken(home);

  const probe = home.start(BINARY, ["probe"]);
  await until(() => provider.refreshes === 1, "the refresh to begin");
  assert.equal(oauthLeases(home).length, 1);
  probe.process.kill("SIGINT");
  await probe.finish();

  await home.ours("probe");
  assertRefreshes(provider, 1);
});
