// Logins at a real provider, which ends a grant when a refresh token is used twice.
import assert from "node:assert/strict";
import { test } from "node:test";

import { browse, startOidc } from "../lib/fixtures/oidc-provider.mjs";
import { BINARY, Home } from "../lib/home.mjs";
import { connect } from "../lib/mcp.mjs";
import { freePort, until } from "../lib/processes.mjs";

/** These characters must be escaped in a Basic header as well as in a form. */
const CLIENT_SECRET = "s3cret+with/odd:signs%20 &=";

async function callbackUrl() {
  return `http://127.0.0.1:${await freePort()}/callback`;
}

/** Saves the server as `notes`, and gives the commands that the tests run on it. */
async function addServer(home, oidc, redirectUrl) {
  await home.ours(
    ...["add", "notes", "--url", oidc.url, "--transport", "streamable-http"],
    ...["--auth", "oauth", "--oauth-redirect-url", redirectUrl],
  );

  async function tryLogin(person, ...flags) {
    const login = home.start(BINARY, ["login", "notes", ...flags]);
    const [url] = await login.printed(/http\S+\/auth\?\S+(?=\s)/);
    await browse(url, person);
    return login.finish();
  }

  return {
    tryLogin,
    async logIn(person, ...flags) {
      const login = await tryLogin(person, ...flags);
      assert.equal(login.code, 0, String(login));
    },
    async whoami() {
      return (await home.ours("call", "notes", "whoami")).stdout.trim();
    },
    async failure() {
      const call = await home.run(BINARY, ["call", "notes", "whoami"]);
      assert.equal(call.code, 1, String(call));
      return call.stderr;
    },
    async state() {
      const status = await home.ours("status", "--json");
      return status.json.servers[0].authStatus.state;
    },
  };
}

async function setUp(t, options) {
  const home = new Home(t);
  const oidc = await startOidc(home, options);
  const notes = await addServer(home, oidc, await callbackUrl());
  return { home, oidc, notes };
}

/** Runs the step with tokens that last a second, and waits until the last one has expired. */
async function thenExpire(oidc, step) {
  const usualSeconds = oidc.tokenSeconds;
  oidc.tokenSeconds = 1;
  await step();
  oidc.tokenSeconds = usualSeconds;
  await until(oidc.hasTokenExpired, "the token to expire");
}

test("two people register and log in, and one logs out", async (t) => {
  const { home, oidc, notes } = await setUp(t);
  const otherNotes = await addServer(new Home(t), oidc, await callbackUrl());
  assert.match(await notes.failure(), /login notes/);

  await notes.logIn("first");
  await otherNotes.logIn("second");
  assert.equal(await notes.whoami(), "first");
  assert.equal(await otherNotes.whoami(), "second");
  assert.equal(await notes.state(), "authorized");
  assert.equal(oidc.registered.length, 2);
  assert.deepEqual(oidc.refreshes(), []);

  await home.ours("logout", "notes");
  assert.equal(await notes.state(), "unauthenticated");
  assert.match(await notes.failure(), /login notes/);
  assert.equal(await otherNotes.whoami(), "second");

  await notes.logIn("third");
  assert.equal(await notes.whoami(), "third");
});

test("an expired token is refreshed, and the rotated refresh token is kept", async (t) => {
  const { home, oidc, notes } = await setUp(t);
  await thenExpire(oidc, () => notes.logIn("first"));
  await thenExpire(oidc, () => home.ours("login", "notes"));
  assert.equal(await notes.whoami(), "first");
  assert.equal(await notes.whoami(), "first");

  const refreshTokens = oidc.granted.map(({ refreshToken }) => refreshToken);
  assert.equal(oidc.refreshes().length, 2);
  assert.equal(new Set(refreshTokens).size, 3);
  assert.deepEqual(oidc.refused, []);
});

test("two processes that find the token expired refresh it once", async (t) => {
  const { oidc, notes } = await setUp(t);
  await thenExpire(oidc, () => notes.logIn("first"));
  // The second process starts while the refresh of the first is under way.
  oidc.tokenDelayMs = 1000;
  const answers = await Promise.all([notes.whoami(), notes.whoami()]);
  assert.deepEqual(answers, ["first", "first"]);
  assert.equal(oidc.refreshes().length, 1);
  assert.deepEqual(oidc.refused, []);
});

test("a running proxy replaces a token that the server refuses early", async (t) => {
  const { home, oidc, notes } = await setUp(t);
  await notes.logIn("first");
  const proxy = await connect(home, ["proxy", "--wait", "30"]);
  assert.equal(await proxy.call("notes__whoami"), "first");

  await oidc.revokeToken();
  assert.equal(await proxy.call("notes__whoami"), "first");
  assert.equal(await notes.whoami(), "first");
  assert.equal(oidc.refreshes().length, 1);
});

test("a login outlasts a provider that is down", async (t) => {
  const { oidc, notes } = await setUp(t);
  await thenExpire(oidc, () => notes.logIn("first"));
  oidc.isDown = true;
  assert.match(await notes.failure(), /503/);
  oidc.isDown = false;
  assert.equal(await notes.whoami(), "first");
});

test("a revoked grant asks for a login, which uses the same client", async (t) => {
  const { oidc, notes } = await setUp(t);
  await notes.logIn("first");
  await oidc.revokeGrant();
  assert.match(await notes.failure(), /invalid_grant[^]*login notes/);
  assert.match(await notes.failure(), /login notes/);
  assert.deepEqual(oidc.refused, ["invalid_grant"]);

  await notes.logIn("first");
  assert.equal(await notes.whoami(), "first");
  assert.equal(oidc.registered.length, 1);
});

test("a client that the provider has forgotten is registered again", async (t) => {
  const { oidc, notes } = await setUp(t);
  await thenExpire(oidc, () => notes.logIn("first"));
  await oidc.forgetClient();
  await notes.logIn("first");
  assert.equal(await notes.whoami(), "first");
  assert.equal(oidc.registered.length, 2);
});

test("a cancelled login gives the provider's reason", async (t) => {
  const { notes } = await setUp(t);
  const login = await notes.tryLogin(undefined);
  assert.equal(login.code, 1, String(login));
  assert.match(login.stderr, /access_denied/);
  assert.match(login.stderr, /End-User aborted interaction/);
});

test("a provider that refuses `resource` works with --no-resource", async (t) => {
  const { oidc, notes } = await setUp(t, { knowsResource: false });
  const login = await notes.tryLogin("first");
  assert.equal(login.code, 1, String(login));
  assert.match(login.stderr, /invalid_target[^]*--no-resource/);

  await thenExpire(oidc, () => notes.logIn("first", "--no-resource"));
  assert.equal(await notes.whoami(), "first");
  assert.equal(oidc.refreshes().length, 1);
  assert.deepEqual(oidc.refused, []);
});

for (const method of ["client_secret_basic", "client_secret_post"]) {
  test(`a fixed client logs in and refreshes with ${method}`, async (t) => {
    const home = new Home(t);
    const redirectUrl = await callbackUrl();
    const client = {
      client_id: "fixed client",
      client_secret: CLIENT_SECRET,
      token_endpoint_auth_method: method,
      grant_types: ["authorization_code", "refresh_token"],
      redirect_uris: [redirectUrl],
    };
    const oidc = await startOidc(home, { client });
    const notes = await addServer(home, oidc, redirectUrl);
    const flags = ["--client-id", client.client_id];
    flags.push("--client-secret-file", "secret.txt");

    const withoutClient = await home.run(BINARY, ["login", "notes"]);
    assert.match(withoutClient.stderr, /--client-id/);

    home.write("secret.txt", "wrong-s3cret\n");
    const refused = await notes.tryLogin("first", ...flags);
    assert.equal(refused.code, 1, String(refused));
    assert.match(refused.stderr, /invalid_client/);
    assert.doesNotMatch(refused.stdout + refused.stderr, /s3cret/);

    home.write("secret.txt", `${CLIENT_SECRET}\n`);
    await thenExpire(oidc, () => notes.logIn("first", ...flags));
    assert.equal(await notes.whoami(), "first");
    assert.partialDeepStrictEqual(oidc.granted, [
      { type: "authorization_code", authentication: method },
      { type: "refresh_token", authentication: method },
    ]);
  });
}
