// The last release writes each stored format. This build reads and changes it,
// and then that release and OpenClaw read it again.
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { startMockGateway } from "../lib/fixtures/gateway.mjs";
import { startProvider } from "../lib/fixtures/oauth.mjs";
import { BINARY, CONFIG, Home } from "../lib/home.mjs";
import { freePort } from "../lib/processes.mjs";

const RELEASED = process.env.RELEASED_OPENCLAW_MCP;
const MEMORY = ["--command", "mcp-server-memory"];

async function readJson(home, program, ...args) {
  return (await home.succeed(program, [...args, "--json"])).json;
}

test("a config", async (t) => {
  const home = new Home(t).write(CONFIG, "{\n  // mine\n}\n");
  await home.succeed(RELEASED, ["add", "a", ...MEMORY, "--env", "K=v"]);
  await home.succeed(RELEASED, ["tools", "a", "--include", "read_*"]);
  const show = (program) => readJson(home, program, "show", "--reveal");
  assert.deepEqual(await show(BINARY), await show(RELEASED));

  await home.ours("add", "b", "--", "mcp-server-memory");
  await home.ours("configure", "b", "--group", "work", "--share", "always");
  await home.ours("guard", "b", "--ask", "delete_*", "--pin");
  await home.ours("rename", "a", "renamed");
  const written = await show(BINARY);
  assert.deepEqual(await show(RELEASED), written);
  await home.succeed("openclaw", ["config", "validate"]);
  const probe = await home.openclaw("probe", "renamed", "--json");
  assert.deepEqual(probe.json.tools, ["renamed__read_graph"]);

  await home.succeed(RELEASED, ["call", "renamed", "read_graph"]);
  await home.succeed(RELEASED, ["configure", "b", "--timeout", "9"]);
  const { b } = await show(BINARY);
  assert.deepEqual(b, { ...written.b, requestTimeoutMs: 9000 });
  assert.match(home.read(CONFIG), /\/\/ mine/);
});

test("a login", async (t) => {
  const home = new Home(t);
  const provider = await startProvider(home);
  const redirectUrl = `http://127.0.0.1:${await freePort()}/callback`;
  home.withServers({ docs: provider.definition(redirectUrl) });
  const login = home.start(RELEASED, ["login", "docs"]);
  const [url] = await login.printed(/http\S+\/authorize\?\S+(?=\s)/);
  await fetch(url);
  assert.equal((await login.finish()).code, 0, String(login));

  // Each program has to refresh the tokens that the one before it stored.
  const programs = [[BINARY], [RELEASED], [BINARY], ["openclaw", "mcp"]];
  for (const [program, ...words] of programs) {
    provider.accepted.clear();
    const probe = await readJson(home, program, ...words, "probe");
    assert.deepEqual(probe.tools, ["docs__search"]);
  }
  assert.equal(provider.refreshes, programs.length);
  assert.equal(provider.replays, 0);
});

test("a device key", async (t) => {
  const home = new Home(t);
  const gateway = await startMockGateway(home);
  const doctor = ["doctor", "--gateway", "--url", gateway.url, "--token", "t"];
  for (const program of [RELEASED, BINARY, RELEASED]) {
    await home.succeed(program, doctor);
  }
  const [key] = gateway.deviceKeys;
  assert.match(key, /^[\w-]{43}$/);
  assert.deepEqual(gateway.deviceKeys, [key, key, key]);
});

/** Starts `ui`, and returns a function that sends the requests of its page. */
async function openPage(home, program) {
  const ui = home.start(program, ["ui", "--port=0", "--sandbox-port=0"]);
  const [url] = await ui.printed(/http:\S+(?=\s)/);
  const entry = await fetch(url, { redirect: "manual" });
  const headers = {
    "content-type": "application/json",
    cookie: entry.headers.get("set-cookie").split(";")[0],
    "x-openclaw-key": entry.headers.get("location").split("#key=")[1],
  };
  async function request(path, body) {
    const response = await fetch(new URL(path, url), {
      method: body ? "POST" : "GET",
      headers,
      body: JSON.stringify(body),
    });
    assert.equal(response.status, 200, await response.clone().text());
    return response.json();
  }
  return { request, close: () => ui.stop() };
}

test("App views", async (t) => {
  const server = { command: "mcp-server-basic-react", args: ["--stdio"] };
  const home = new Home(t).withServers({ react: server });
  await home.succeed(RELEASED, ["apps", "enable"]);

  const ids = [];
  for (const program of [RELEASED, BINARY, RELEASED]) {
    const page = await openPage(home, program);
    const { recordedViews } = await page.request("/api/state");
    const recordedIds = recordedViews.map((view) => view.toolCallId);
    assert.deepEqual(recordedIds.toSorted(), ids.toSorted());
    for (const id of ids) {
      const { view } = await page.request("/api/views/rebuild", { id });
      assert.equal(view.descriptor.tool, "get-time");
    }
    const run = { server: "react", tool: "get-time", texts: [] };
    const { view } = await page.request("/api/run", run);
    ids.push(view.descriptor.toolCallId);
    await page.close();
  }
});

test("a config in SQLite", async (t) => {
  const home = new Home(t);
  const expected = {};
  for (const [index, program] of [RELEASED, BINARY, RELEASED].entries()) {
    const app = join(dirname(program), "examples/sqlite-registry");
    const name = `server${index}`;
    expected[name] = { command: "x", env: { TOKEN: `value ${index}` } };
    const args = ["registry.sqlite", name, JSON.stringify(expected[name])];
    assert.deepEqual((await home.succeed(app, args)).json, expected);
  }
});
