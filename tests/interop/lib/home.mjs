// A scratch home directory, and the programs that run inside it.
import assert from "node:assert/strict";
import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import { Child } from "./processes.mjs";

/** The path of the binary under test. */
export const BINARY = process.env.OPENCLAW_MCP;
/** The path of OpenClaw's config file inside a home. */
export const CONFIG = ".openclaw/openclaw.json";

const INHERITED_VARIABLES = [
  "PATH",
  "TMPDIR",
  "OPENCLAW_NO_AUTO_UPDATE",
  "OPENCLAW_DISABLE_BONJOUR",
  "DO_NOT_TRACK",
];

/** How this machine reaches the registries of packages. */
const NETWORK_VARIABLE = /_proxy$|^NODE_EXTRA_CA_CERTS$|^SSL_CERT_(FILE|DIR)$/i;

/** A temporary directory that is both HOME and the working directory. */
export class Home {
  root = realpathSync(mkdtempSync(join(tmpdir(), "openclaw-mcp-")));
  /** The whole environment of the programs that start in this home. */
  env = { HOME: this.root };
  #children = [];
  #cleanups = [];

  /** Given a test's context, the home closes when that test ends. */
  constructor(test) {
    for (const name of INHERITED_VARIABLES) {
      this.env[name] = process.env[name];
    }
    test?.after(() => this.close());
  }

  path(name) {
    return join(this.root, name);
  }

  /** Writes a string as it is, and any other value as JSON. */
  write(name, content, mode) {
    const text =
      typeof content === "string" ? content : JSON.stringify(content, null, 2);
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), text, { mode });
    return this;
  }

  /** Writes a config file that holds these servers and nothing else. */
  withServers(servers) {
    return this.write(CONFIG, { mcp: { servers } });
  }

  /** Gives its programs this machine's proxy and certificate variables. */
  withNetwork() {
    for (const [name, value] of Object.entries(process.env)) {
      if (NETWORK_VARIABLE.test(name)) {
        this.env[name] = value;
      }
    }
    return this;
  }

  read(name) {
    return readFileSync(this.path(name), "utf8");
  }

  /** A file's permission bits, such as 0o600. */
  permissions(name) {
    return statSync(this.path(name)).mode & 0o777;
  }

  /** Starts a program, which is stopped when the home closes. */
  start(command, args, { env, ...options } = {}) {
    const child = new Child(command, args, {
      cwd: this.root,
      env: { ...this.env, ...env },
      ...options,
    });
    this.#children.push(child);
    return child;
  }

  /** Runs a program until it exits, with any exit code. */
  run(command, args, { input, ...options } = {}) {
    return this.start(command, args, options).finish(input);
  }

  /** Runs a program, which must succeed. */
  async succeed(command, args, options) {
    const child = await this.run(command, args, options);
    assert.equal(child.code, 0, String(child));
    return child;
  }

  /** Runs our binary, which must succeed. */
  ours(...args) {
    return this.succeed(BINARY, args);
  }

  /** Runs `openclaw mcp`, which must succeed. */
  openclaw(...args) {
    return this.succeed("openclaw", ["mcp", ...args]);
  }

  /** Adds a function to run when the home closes. The last one runs first. */
  onClose(cleanup) {
    this.#cleanups.unshift(cleanup);
  }

  async close() {
    for (const cleanup of this.#cleanups.splice(0)) {
      await cleanup();
    }
    await Promise.all(this.#children.map((child) => child.stop()));
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }
}
