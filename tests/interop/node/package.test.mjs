// The npm package, packed and installed outside the checkout.
import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after, test } from "node:test";

import {
  BUILT,
  REPOSITORY,
  assertSameAsCommandLine,
  prepare,
} from "../lib/bindings/table.mjs";
import { startProvider } from "../lib/fixtures/oauth.mjs";
import { CONFIG, Home } from "../lib/home.mjs";
import { startLab } from "../lib/lab/index.mjs";

const [SOURCE, project] = [join(REPOSITORY, "bindings/node"), new Home()];
after(() => project.close());

const checkedIn = readFileSync(join(SOURCE, "generated.d.ts"), "utf8");
await project.succeed("node", [join(SOURCE, "build.mjs"), "--from", BUILT]);
const tarball = (
  await project.succeed("npm", ["pack", "--silent", "--ignore-scripts", SOURCE])
).stdout.trim();
await project
  .write("package.json", { type: "module" })
  .succeed("npm", ["install", "--offline", "--no-audit", tarball]);
const library = createRequire(project.path("package.json"))("openclaw-mcp");
const openIn = (home, options) => library.open({ env: home.env, ...options });

test("the checked-in declarations are current, and have no any", () => {
  assert.equal(readFileSync(join(SOURCE, "generated.d.ts"), "utf8"), checkedIn);
  assert.doesNotMatch(
    checkedIn.replace(/\/\*[^]*?\*\//g, ""),
    /\bany\b|bigint/,
  );
});

test("the shared table gives what the command line gives, on the oldest Node at hand too", async (t) => {
  cpSync(join(import.meta.dirname, "runner.cjs"), project.path("runner.cjs"));
  for (const node of ["node", "/usr/bin/node", "/usr/local/bin/node"].filter(
    (path) => path === "node" || existsSync(path),
  )) {
    const { home, cases } = await prepare(t);
    await assertSameAsCommandLine(
      t,
      cases,
      (await home.succeed(node, [project.path("runner.cjs")])).stdout,
      home.root,
    );
  }
});

test("the example passes tsc --strict and runs", async (t) => {
  const [{ url }, modules] = [
    await prepare(t),
    join(process.env.SUITE_PACKAGES, "node_modules"),
  ];
  cpSync(
    join(REPOSITORY, "examples/node/example.ts"),
    project.path("example.ts"),
  );
  await project.succeed(join(modules, ".bin/tsc"), [
    "--strict",
    "--module",
    "nodenext",
    "--typeRoots",
    join(modules, "@types"),
    "--types",
    "node",
    "example.ts",
  ]);
  assert.match(
    (await project.succeed("node", ["example.js", url])).stdout,
    /demo__echo[^]*Echo: hello[^]*notFound: Did you mean "demo"/,
  );
});

test("results equal --json, and the pure functions need no store", async (t) => {
  const home = new Home(t).withServers({
    a: { command: "x", toolFilter: { include: ["t"] } },
    b: { url: "https://b.example", auth: "oauth" },
  });
  assert.deepEqual(
    [await openIn(home).status(), await openIn(home).doctor({ name: "b" })],
    [
      (await home.ours("status", "--json")).json,
      (await home.ours("doctor", "b", "--json")).json,
    ],
  );
  assert.deepEqual(library.normalize({ type: "http", url: "u" }), {
    url: "u",
    transport: "streamable-http",
  });
  assert.deepEqual(
    library.validate({ enabled: "yes" }, "n").map(({ path }) => path),
    ["mcp.servers.n.enabled"],
  );
  assert.deepEqual(library.redact({ env: { TOKEN: "s3cret" } }), {
    env: { TOKEN: "__OPENCLAW_REDACTED__" },
  });
  await assert.rejects(openIn(home).configure("a", { enable: true }), {
    name: "McpError",
    kind: "invalidInput",
    message: /unknown field `enable`/,
  });
  await assert.rejects(
    openIn(home).set("a", { command: "x", requestTimeoutMs: NaN }),
    { kind: "invalidInput", message: /requestTimeoutMs is NaN/ },
  );
});

test("a call reports progress, and can be aborted", async (t) => {
  const { home, url } = await prepare(t);
  const runtime = await openIn(
    home.withServers({ s: { url, transport: "streamable-http" } }),
  ).runtime();
  const [abort, seen] = [new AbortController(), []];
  const onProgress = ({ progress }) =>
    seen.push(progress) === 2 && abort.abort();
  await assert.rejects(
    runtime.call(
      "s__trigger-long-running-operation",
      { duration: 20, steps: 100 },
      { signal: abort.signal, onProgress },
    ),
    { name: "AbortError" },
  );
  assert.deepEqual(seen.slice(0, 2), [1, 2]);
  await runtime.close();
});

test("requesters have logins of their own, and a token source supplies a profile", async (t) => {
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
  const mcp = openIn(home, {
    tokenSource: async (id) => id === "work" && [...provider.accepted][0],
  });
  const [first, second] = ["1", "2"].map((senderId) => ({
    channel: "telegram",
    senderId,
  }));
  const { authorizationUrl } = await mcp.beginLogin("each", {
    requester: first,
  });
  await mcp.completeLogin(
    "each",
    (await fetch(authorizationUrl, { redirect: "manual" })).headers.get(
      "location",
    ),
    first,
  );
  const toolsOf = async (requester) =>
    (await (await mcp.runtime({ requester })).catalog()).tools.map(
      ({ name }) => name,
    );
  assert.deepEqual(
    [await toolsOf(first), await toolsOf(second)],
    [["each__search", "profile__search"], ["profile__search"]],
  );
  await mcp.logout("each", first);
  assert.deepEqual(await toolsOf(first), ["profile__search"]);
});

test("the Apps policy leases a view and mints a ticket for it", async (t) => {
  const home = new Home(t).write(CONFIG, {
    mcp: {
      apps: { enabled: true },
      servers: {
        react: { command: "mcp-server-basic-react", args: ["--stdio"] },
      },
    },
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
  assert.equal(
    (await apps.openTicket(button.url.split("/").at(-1))).view.html,
    view.html,
  );
  assert.match(library.contentSecurityPolicy(view.csp), /connect-src 'none'/);
});

test("a real Gateway loads the example plugin, and its events can be iterated", async (t) => {
  cpSync(join(REPOSITORY, "examples/openclaw-plugin"), project.path("plugin"), {
    recursive: true,
  });
  cpSync(project.path("node_modules"), project.path("plugin/node_modules"), {
    recursive: true,
  });
  const plugins = {
    allow: ["telegram", "mcp-status"],
    load: { paths: [project.path("plugin")] },
  };
  const lab = await startLab({
    plugins,
    mcp: { servers: { docs: { command: "x", enabled: false } } },
  });
  t.after(lab.close);
  assert.partialDeepStrictEqual(await lab.rpc("mcp-status.get", {}), {
    servers: [{ name: "docs", enabled: false }],
  });

  const [bridge, texts] = [
    await openIn(new Home(t)).bridge({ url: lab.url, token: lab.token }),
    [],
  ];
  await bridge.conversations();
  const { sessionKey } = await lab.inbound({ text: "hello", reply: "hi" });
  await bridge.send(sessionKey, { text: "from Node" });
  for await (const { text } of bridge.events())
    if (texts.push(text) === 3) await bridge.close();
  assert.deepEqual(texts, ["hello", "hi", "from Node"]);
});
