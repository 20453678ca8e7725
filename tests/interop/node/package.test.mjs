// The npm package, packed and installed outside the checkout.
import assert from "node:assert/strict";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { testApp } from "../lib/bindings/app.mjs";
import {
  assertExampleOutput,
  copyReleasedExample,
} from "../lib/bindings/released.mjs";
import {
  REPOSITORY,
  assertSameAsCommandLine,
  prepare,
} from "../lib/bindings/table.mjs";
import { startEverything } from "../lib/fixtures/everything.mjs";
import { startProvider } from "../lib/fixtures/oauth.mjs";
import { CONFIG, Home } from "../lib/home.mjs";
import { startLab } from "../lib/lab/index.mjs";
import { checkedInDeclarations, library, project } from "./project.mjs";

const SUITE_MODULES = join(process.env.SUITE_PACKAGES, "node_modules");
/** The system's own Node is usually older than the one that runs the tests. */
const SYSTEM_NODES = ["/usr/bin/node", "/usr/local/bin/node"];

function openIn(home, options) {
  return library.open({ env: home.env, ...options });
}

function copyIntoProject(source, name) {
  cpSync(source, project.path(name), { recursive: true });
}

function compile(...files) {
  project.write("tsconfig.json", {
    compilerOptions: {
      strict: true,
      module: "nodenext",
      typeRoots: [join(SUITE_MODULES, "@types")],
      types: ["node"],
    },
    files,
  });
  return project.succeed(join(SUITE_MODULES, ".bin/tsc"), []);
}

test("the declarations use neither any nor bigint", () => {
  const withoutComments = checkedInDeclarations.replace(/\/\*[^]*?\*\//g, "");
  assert.doesNotMatch(withoutComments, /\bany\b|bigint/);
});

for (const node of ["node", ...SYSTEM_NODES.filter(existsSync)]) {
  test(`the shared table gives what the command line gives, on ${node}`, async (t) => {
    copyIntoProject(join(import.meta.dirname, "runner.cjs"), "runner.cjs");
    const { home, cases } = await prepare(t);
    const { stdout } = await home.succeed(node, [project.path("runner.cjs")]);
    await assertSameAsCommandLine(t, cases, stdout, home);
  });
}

test("the released and the current example pass tsc --strict, and run", async (t) => {
  const url = await startEverything(new Home(t));
  copyReleasedExample("node", project, "released");
  copyIntoProject(join(REPOSITORY, "examples/node"), "current");
  await compile("released/example.ts", "current/example.ts");
  for (const script of ["released/example.js", "current/example.js"]) {
    const { stdout } = await project.succeed("node", [script, url]);
    assertExampleOutput(stdout);
  }
});

test("results equal the command line's --json, but name no command", async (t) => {
  const home = new Home(t).withServers({
    a: { command: "x", toolFilter: { include: ["t"] } },
    b: { url: "https://b.example", auth: "oauth" },
  });
  const mcp = openIn(home);
  const status = await home.ours("status", "--json");
  assert.deepEqual(await mcp.status(), status.json);
  const doctor = await home.ours("doctor", "b", "--json");
  const expected = doctor.json;
  expected.servers[0].issues[0].hint = 'Log in to "b".';
  assert.deepEqual(await mcp.doctor({ name: "b" }), expected);
});

test("normalize, validate and redact need no registry", () => {
  assert.deepEqual(library.normalize({ type: "http", url: "u" }), {
    url: "u",
    transport: "streamable-http",
  });
  const issues = library.validate({ enabled: "yes" }, "n");
  assert.deepEqual(
    issues.map((issue) => issue.path),
    ["mcp.servers.n.enabled"],
  );
  assert.deepEqual(library.redact({ env: { TOKEN: "s3cret" } }), {
    env: { TOKEN: "__OPENCLAW_REDACTED__" },
  });
});

test("a misspelled field and a NaN are refused", async (t) => {
  const mcp = openIn(new Home(t).withServers({ a: { command: "x" } }));
  await assert.rejects(mcp.configure("a", { enable: true }), {
    name: "McpError",
    kind: "invalidInput",
    message: /unknown field `enable`/,
  });
  await assert.rejects(mcp.set("a", { command: "x", requestTimeoutMs: NaN }), {
    kind: "invalidInput",
    message: /requestTimeoutMs is NaN/,
  });
});

test("a call reports progress, and can be aborted", async (t) => {
  const home = new Home(t);
  const url = await startEverything(home);
  home.withServers({ s: { url, transport: "streamable-http" } });
  const runtime = await openIn(home).runtime();

  const controller = new AbortController();
  const steps = [];
  function onProgress({ progress }) {
    steps.push(progress);
    if (steps.length === 2) {
      controller.abort();
    }
  }
  const call = runtime.call(
    "s__trigger-long-running-operation",
    { duration: 20, steps: 100 },
    { signal: controller.signal, onProgress },
  );
  await assert.rejects(call, { name: "AbortError" });
  assert.deepEqual(steps.slice(0, 2), [1, 2]);
  await runtime.close();
});

test("requesters have logins of their own, and a token source serves a profile", async (t) => {
  const home = new Home(t);
  const provider = await startProvider(home);
  const definition = provider.definition("https://host.example/callback");
  home.withServers({
    each: {
      ...definition,
      oauth: { ...definition.oauth, identity: "per-requester" },
    },
    profile: { ...definition, oauth: { authProfileId: "work" } },
  });
  async function tokenSource(profileId) {
    assert.equal(profileId, "work");
    const [token] = provider.accepted;
    return token;
  }
  const mcp = openIn(home, { tokenSource });

  async function toolsOf(requester) {
    const runtime = await mcp.runtime({ requester });
    const { tools } = await runtime.catalog();
    return tools.map((tool) => tool.name);
  }

  const first = { channel: "telegram", senderId: "1" };
  const second = { channel: "telegram", senderId: "2" };
  const login = await mcp.beginLogin("each", { requester: first });
  const redirect = await fetch(login.authorizationUrl, { redirect: "manual" });
  await mcp.completeLogin("each", redirect.headers.get("location"), first);
  assert.deepEqual(await toolsOf(first), ["each__search", "profile__search"]);
  assert.deepEqual(await toolsOf(second), ["profile__search"]);

  await mcp.logout("each", first);
  assert.deepEqual(await toolsOf(first), ["profile__search"]);
});

test("the Apps policy makes a view, and a ticket that opens it", async (t) => {
  const react = { command: "mcp-server-basic-react", args: ["--stdio"] };
  const home = new Home(t).write(CONFIG, {
    mcp: { apps: { enabled: true }, servers: { react } },
  });
  const { apps, close } = await openIn(home).runtime();
  home.onClose(close);

  const { view } = await apps.run({
    server: "react",
    tool: "get-time",
    toolCallId: "call",
    turn: "turn",
  });
  const { button } = await apps.finishReply("Done", {
    turn: "turn",
    channel: "slack",
    publicOrigin: "https://host.example",
  });
  const ticket = button.url.split("/").at(-1);
  const opened = await apps.openTicket(ticket);
  assert.equal(opened.view.html, view.html);
  assert.match(library.contentSecurityPolicy(view.csp), /connect-src 'none'/);
});

test("a real Gateway", async (t) => {
  copyReleasedExample("openclaw-plugin", project, "plugin");
  copyIntoProject(project.path("node_modules"), "plugin/node_modules");
  const lab = await startLab({
    plugins: {
      allow: ["telegram", "mcp-status"],
      load: { paths: [project.path("plugin")] },
    },
    mcp: { servers: { docs: { command: "x", enabled: false } } },
  });
  t.after(lab.close);

  await t.test("loads the released example plugin", async () => {
    assert.partialDeepStrictEqual(await lab.rpc("mcp-status.get", {}), {
      servers: [{ name: "docs", enabled: false }],
    });
  });

  await t.test("has its events iterated until the bridge closes", async () => {
    const mcp = openIn(new Home(t));
    const bridge = await mcp.bridge({ url: lab.url, token: lab.token });
    await bridge.conversations();
    const { sessionKey } = await lab.inbound({ text: "hello", reply: "hi" });
    await bridge.send(sessionKey, { text: "from Node" });

    const expected = ["hello", "hi", "from Node"];
    const texts = [];
    for await (const event of bridge.events()) {
      texts.push(event.text);
      if (texts.length === expected.length) {
        await bridge.close();
      }
    }
    assert.deepEqual(texts, expected);
  });

  await t.test("pages, searches and marks a conversation", async () => {
    const mcp = openIn(new Home(t));
    const bridge = await mcp.bridge({ url: lab.url, token: lab.token });
    const [{ sessionKey }] = await bridge.conversations();
    const page = await bridge.messagePage(sessionKey, { limit: 1 });
    assert.partialDeepStrictEqual(page, {
      messages: [{ text: "from Node" }],
      hasMore: true,
    });
    const { results } = await bridge.search({ words: "hello" });
    assert.equal(results[0].sessionKey, sessionKey);
    assert.equal((await bridge.markRead(sessionKey)).sessionKey, sessionKey);
    const chat = { channel: "telegram", to: "7", text: "unasked" };
    await assert.rejects(bridge.startChat(chat), { kind: "forbidden" });
    await bridge.close();
  });

  await t.test("shows a wrong token as a refused link", async () => {
    const mcp = openIn(new Home(t));
    const bridge = await mcp.bridge({ url: lab.url, token: "wrong" });
    const states = [];
    for await (const { state, errorKind } of bridge.linkStatuses()) {
      states.push(state);
      if (state !== "connecting") {
        assert.equal(
          errorKind,
          state === "refused" ? "unauthorized" : undefined,
        );
        await bridge.close();
      }
    }
    assert.deepEqual(states.slice(-2), ["refused", "closed"]);
  });

  copyIntoProject(join(REPOSITORY, "examples/node/app.ts"), "app.ts");
  await compile("app.ts");
  const home = new Home(t);
  await testApp(t, {
    home,
    lab,
    serverUrl: await startEverything(home),
    start: (args) =>
      home.start("node", [project.path("app.js"), ...args], {
        env: { HOME: undefined },
      }),
  });
});
