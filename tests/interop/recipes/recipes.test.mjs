// Runs the commands of docs/recipes.md as they are written.
import assert from "node:assert/strict";
import {
  copyFileSync,
  mkdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
} from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { delimiter, join } from "node:path";
import { test } from "node:test";

import { BINARY, CONFIG, Home } from "../lib/home.mjs";
import { startLab } from "../lib/lab/index.mjs";
import { listenOnLoopback } from "../lib/processes.mjs";

const RECIPES = new URL("../../../docs/recipes.md", import.meta.url);
const CLAUDE = join(
  process.env.SUITE_PACKAGES,
  `node_modules/@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`,
);

/** The shell scripts under the heading. */
function scriptsOf(heading) {
  const sections = readFileSync(RECIPES, "utf8").split("\n## ");
  const section = sections.find((text) => text.startsWith(heading));
  return [...section.matchAll(/```sh\n([^]*?)```/g)].map((match) => match[1]);
}

function newHome(t) {
  const home = new Home(t);
  mkdirSync(home.path("bin"));
  symlinkSync(BINARY, home.path("bin/openclaw-mcp"));
  symlinkSync(CLAUDE, home.path("bin/claude"));
  home.env.PATH = home.path("bin") + delimiter + home.env.PATH;
  home.env.CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC = "1";
  home.onClose(() => home.run(BINARY, ["daemon", "stop"]));
  return home;
}

async function runScript(home, script) {
  return (await home.succeed("bash", ["-e", "-c", script])).stdout;
}

test("one registry for three clients", async (t) => {
  const home = newHome(t).withNetwork();
  const mcpServers = { demo: { command: "mcp-server-everything" } };
  home.write(".cursor/mcp.json", { mcpServers });
  const [script] = scriptsOf("One registry");
  assert.match(await runScript(home, script), /openclaw-proxy: .*Connected/);
  await home.ours("sync", "--check");
  await home.ours("call", "demo", "echo", "message=hi");
});

test("a script that drives a stateful server", async (t) => {
  const home = newHome(t).withNetwork();
  const [script] = scriptsOf("A script");
  assert.match(await runScript(home, script), /"kinds": ?"?2/);
  const select = ["call", "db", "execute_sql", "sql=SELECT * FROM fruit"];
  assert.match(String(await home.run(BINARY, select)), /no such table/);
});

test("a server that is not trusted", async (t) => {
  const home = newHome(t).withNetwork();
  home.write("trial/open.txt", "open").write(".ssh/id", "private key");
  const [script] = scriptsOf("Try a server");
  assert.match(await runScript(home, script), /open\.txt/);
  const path = `path=${home.path(".ssh/id")}`;
  const read = await home.run(BINARY, ["call", "files", "read_file", path]);
  assert.match(String(read), /EACCES/);
});

test("Claude Code connects to the bridge", async (t) => {
  const lab = await startLab();
  const home = newHome(t);
  home.onClose(lab.close);
  const port = Number(new URL(lab.url).port);
  home.write(CONFIG, { gateway: { port, auth: { token: lab.token } } });
  const [script] = scriptsOf("Claude Code answers");
  assert.match(await runScript(home, script), /openclaw: .*Connected/);
});

/** Starts a proxy that opens tunnels, and counts them. */
async function startTunnelProxy(home) {
  const proxy = { tunnels: 0 };
  const server = createServer().on("connect", (request, client) => {
    proxy.tunnels += 1;
    const [host, port] = request.url.split(":");
    const upstream = connect(Number(port), host, () => {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client.pipe(upstream).pipe(client);
    });
    upstream.on("error", () => client.destroy());
    client.on("error", () => upstream.destroy());
  });
  proxy.url = `http://127.0.0.1:${await listenOnLoopback(server)}`;
  home.onClose(() => server.close());
  return proxy;
}

test("a company network", async (t) => {
  const home = newHome(t).write(".openclaw/.env", "LAST=no line break");
  const proxy = await startTunnelProxy(home);
  const roots =
    process.env.SSL_CERT_FILE ?? "/etc/ssl/certs/ca-certificates.crt";
  const [script] = scriptsOf("A company network");
  const withOurNetwork = script
    .replace("http://proxy.example:3128", proxy.url)
    .replaceAll(/\/etc\/company\/\S+/g, roots);
  assert.match(await runScript(home, withOurNetwork), /read_graph/);
  assert.ok(proxy.tunnels > 0);
});

test("a move to a new machine", async (t) => {
  const [pack, unpack] = scriptsOf("Move to");
  const demo = { command: "mcp-server-everything", env: { API_KEY: "s3cret" } };
  const oldHome = newHome(t).withServers({ demo });
  // Many people keep the config with their dotfiles.
  renameSync(oldHome.path(CONFIG), oldHome.path("dotfiles.json"));
  symlinkSync(oldHome.path("dotfiles.json"), oldHome.path(CONFIG));
  await runScript(oldHome, pack);

  const home = newHome(t);
  copyFileSync(oldHome.path("registry.tar"), home.path("registry.tar"));
  assert.match(await runScript(home, unpack), /added: openclaw-proxy/);
  assert.doesNotMatch(home.read(CONFIG), /s3cret/);
  assert.equal(home.permissions(".openclaw/.env"), 0o600);
  assert.match((await home.ours("call", "demo", "get-env")).stdout, /API_KEY/);
});
