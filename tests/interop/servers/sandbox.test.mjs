// Real servers that `npx` and `uvx` download and start inside the sandbox.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { test } from "node:test";

import { BINARY, Home } from "../lib/home.mjs";

const FILESYSTEM = "@modelcontextprotocol/server-filesystem@2026.8.31";
const TIME = "mcp-server-time@2026.10.19";
const DOWNLOAD_TIMEOUT_MS = 150_000;
const SYSTEM_PATH = "/usr/bin:/bin";

/**
 * A home with a key, in which this machine's way to the registries works.
 * The certificates are moved into it, where the sandbox has to open them.
 * @param {import("node:test").TestContext} t
 */
function homeWithKey(t) {
  const home = new Home(t);
  home.write(".ssh/id_ed25519", "the private key");
  for (const [name, value] of Object.entries(process.env)) {
    if (/_proxy$/i.test(name)) {
      home.env[name] = value;
    } else if (/^(NODE_EXTRA_CA_CERTS|SSL_CERT_FILE)$/.test(name)) {
      home.env[name] = home.path(`certificates/${name}.pem`);
      cpSync(value, home.env[name], { dereference: true });
    }
  }
  // Launchers look for such files in every directory above their own.
  home.write("package.json", {});
  home.write(".npmrc", "fund=false\n");
  home.write("pyproject.toml", "");
  return home;
}

/**
 * Installs a runtime. A copy would not do, as a runtime knows where it was installed.
 * @param {string} prefix
 * @param {string[]} packages
 */
function install(prefix, ...packages) {
  const flags = ["--quiet", "--yes", "--channel", "conda-forge"];
  execFileSync("micromamba", ["create", ...flags, "-p", prefix, ...packages]);
}

/**
 * @param {Home} home
 * @param {string[]} args
 */
function call(home, ...args) {
  return home.run(BINARY, ["call", ...args]);
}

test("server-filesystem, from the npx of a Node in the home", async (t) => {
  const home = homeWithKey(t);
  const node = home.path(".nvm/versions/node/current");
  install(node, "nodejs=26");
  home.env.PATH = `${node}/bin:${SYSTEM_PATH}`;
  home.write("notes/today.txt", "buy milk");
  home.withServers({
    files: {
      command: "npx",
      args: ["-y", FILESYSTEM, home.root],
      connectionTimeoutMs: DOWNLOAD_TIMEOUT_MS,
    },
  });
  /** @param {string} name */
  const read = (name) =>
    call(home, "files", "read_text_file", `path=${home.path(name)}`);

  await t.test("starts with no further flag, and reads no key", async () => {
    await home.ours("guard", "files", "--sandbox");
    const refusal = await read(".ssh/id_ed25519");
    assert.match(String(refusal), /(EACCES|EPERM).*id_ed25519/);
    assert.ok(!existsSync(home.path(".npm")), "npx used the user's cache.");
  });

  await t.test("reads an allowed folder, also without a network", async () => {
    const allowed = ["--allow-read", home.path("notes"), "--no-network"];
    await home.ours("guard", "files", "--sandbox", ...allowed);
    assert.match(String(await read("notes/today.txt")), /buy milk/);
    const refusal = await read(".ssh/id_ed25519");
    assert.match(String(refusal), /(EACCES|EPERM).*id_ed25519/);
  });
});

test("mcp-server-time, from a uvx and a Python in the home", async (t) => {
  const home = homeWithKey(t);
  const python = home.path(".local/share/uv/python/cpython-3.12");
  install(python, "python=3.12", "uv");
  for (const program of ["bin/uv", "bin/uvx"]) {
    cpSync(`${python}/${program}`, home.path(`.local/${program}`));
  }
  home.withServers({
    time: {
      command: "uvx",
      args: ["--python", "3.12", TIME],
      connectionTimeoutMs: DOWNLOAD_TIMEOUT_MS,
    },
  });
  home.env.PATH = `${home.path(".local/bin")}:${SYSTEM_PATH}`;

  for (const flags of [[], ["--no-network"]]) {
    await home.ours("guard", "time", "--sandbox", ...flags);
    const answer = await call(home, "time", "get_current_time", "timezone=UTC");
    assert.match(String(answer), /"datetime"/);
  }
});
