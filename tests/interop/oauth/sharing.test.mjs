// Logins that both programs use, against a provider whose refresh tokens rotate.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";

import { startProvider } from "../lib/fixtures/oauth.mjs";
import { BINARY, Home } from "../lib/home.mjs";
import { connect } from "../lib/mcp.mjs";
import { freePort, until } from "../lib/processes.mjs";

const DATABASE = ".openclaw/state/openclaw.sqlite";

async function setUp(t, options) {
  const home = new Home(t);
  const provider = await startProvider(home, options);
  home.withServers({
    docs: provider.definition(`http://127.0.0.1:${await freePort()}/callback`),
  });
  function sql(query) {
    const database = new DatabaseSync(home.path(DATABASE), { timeout: 5000 });
    try {
      return database.prepare(query).all();
    } finally {
      database.close();
    }
  }
  async function begin(program, ...args) {
    const login = home.start(program, args);
    const [url] = await login.printed(/http\S+\/authorize\?\S+(?=\s)/);
    return { login, url };
  }
  async function logIn(...command) {
    const { login, url } = await begin(...command);
    await fetch(url);
    assert.equal((await login.finish()).code, 0, String(login));
  }
  const expire = () =>
    sql(
      "UPDATE mcp_oauth_stores SET store_json = json_set(store_json, '$.tokenExpiresAt', 1)",
    );
  const counts = () => [provider.refreshes, provider.replays];
  return { home, provider, sql, begin, logIn, expire, counts };
}

test("OpenClaw adopts our database, and uses and refreshes our login", async (t) => {
  const { home, provider, sql, logIn, expire, counts } = await setUp(t);
  await logIn(BINARY, "login", "docs");
  assert.deepEqual(
    [
      statSync(home.path(DATABASE)).mode & 0o777,
      sql("PRAGMA user_version")[0].user_version,
    ],
    [0o600, 0],
  );
  assert.deepEqual((await home.openclaw("probe", "--json")).json.tools, [
    "docs__search",
  ]);
  assert.notEqual(sql("PRAGMA user_version")[0].user_version, 0);
  expire();
  await home.openclaw("probe");
  await home.ours("probe");
  assert.deepEqual(counts(), [1, 0]);

  // Ours starts while OpenClaw's refresh is under way.
  provider.refreshMs = 1500;
  expire();
  const theirs = home.openclaw("probe");
  await until(() => provider.refreshes === 2);
  await Promise.all([theirs, home.ours("probe"), home.ours("probe")]);
  assert.deepEqual(counts(), [2, 0]);

  await home.ours("logout", "docs");
  assert.equal(
    (await home.openclaw("status", "--json")).json.servers[0].authStatus.state,
    "unauthenticated",
  );
});

test("we use and refresh OpenClaw's login, and twenty racing processes refresh once", async (t) => {
  const { home, provider, sql, logIn, expire, counts } = await setUp(t);
  await logIn("openclaw", "mcp", "login", "docs");
  await home.ours("probe");
  provider.refreshMs = 300;
  expire();
  await Promise.all(
    Array.from({ length: 20 }, () => home.ours("call", "docs", "search")),
  );
  await home.openclaw("probe");
  assert.deepEqual(
    [
      counts(),
      sql("SELECT * FROM state_leases WHERE scope = 'core:mcp-oauth'"),
    ],
    [[1, 0], []],
  );
});

test("a client that was registered by hand works in both programs", async (t) => {
  const { home, logIn, expire, counts } = await setUp(t, {
    client: { id: "mine", secret: "client-s3cret" },
  });
  assert.match(
    (await home.run(BINARY, ["login", "docs"])).stderr,
    /does not register clients[^]*--client-id/,
  );
  home.write("secret.txt", "\ufeffclient-s3cret\r\n");
  await logIn(
    BINARY,
    "login",
    "docs",
    "--client-id",
    "mine",
    "--client-secret-file",
    "secret.txt",
  );
  for (const probe of [
    () => home.openclaw("probe"),
    () => home.ours("probe"),
  ]) {
    expire();
    await probe();
  }
  assert.deepEqual(counts(), [2, 0]);
});

test("a killed login is finished from its URL, though a second one overlapped", async (t) => {
  const { home, begin } = await setUp(t);
  const { login, url } = await begin(BINARY, "login", "docs");
  const second = await home.ours("login", "docs");
  assert.ok(
    second.stdout.includes(url) && /cannot be taken here/.test(second.stderr),
    String(second),
  );
  login.process.kill("SIGKILL");
  const redirect = (await fetch(url, { redirect: "manual" })).headers.get(
    "location",
  );
  assert.match(
    (await home.run(BINARY, ["login", "docs", "--code", `${redirect}x`]))
      .stderr,
    /another login/,
  );
  await home.ours("login", "docs", "--code", redirect);
  await home.ours("probe");
});

test("a running proxy takes up a login, and outlives its token", async (t) => {
  const { home, provider, logIn, counts } = await setUp(t);
  const proxy = await connect(home, ["proxy"]);
  assert.deepEqual(await proxy.toolNames(), []);
  await logIn(BINARY, "login", "docs");
  await until(() => proxy.heard("tools/list_changed").length);
  assert.equal(await proxy.call("docs__search"), "found");
  provider.accepted.clear();
  assert.deepEqual(
    await Promise.all([1, 2, 3].map(() => proxy.call("docs__search"))),
    ["found", "found", "found"],
  );
  assert.deepEqual(counts(), [1, 0]);
});

test("a refresh that is interrupted still stores the token that the provider has rotated", async (t) => {
  const { home, provider, logIn, expire, counts } = await setUp(t);
  await logIn(BINARY, "login", "docs");
  provider.refreshMs = 1000;
  expire();
  const probe = home.start(BINARY, ["probe"]);
  await until(() => provider.refreshes === 1);
  probe.process.kill("SIGINT");
  await probe.finish();
  await home.ours("probe");
  assert.deepEqual(counts(), [1, 0]);
});
