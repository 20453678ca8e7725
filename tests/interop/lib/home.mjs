// A scratch home, and programs run inside it.
import assert from "node:assert/strict";
import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import { Child } from "./processes.mjs";

export const BINARY = process.env.OPENCLAW_MCP;
export const CONFIG = ".openclaw/openclaw.json";

const INHERITED = [
  "PATH",
  "TMPDIR",
  "OPENCLAW_NO_AUTO_UPDATE",
  "OPENCLAW_DISABLE_BONJOUR",
  "DO_NOT_TRACK",
];

/** It is also the working directory. Its programs see `env` and no other variable. */
export class Home {
  root = realpathSync(mkdtempSync(join(tmpdir(), "openclaw-mcp-")));
  env = {
    ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
    HOME: this.root,
  };
  #children = [];
  #cleanups = [];

  /** Given a test's context, it closes when that test ends. */
  constructor(test) {
    test?.after(() => this.close());
  }

  path(name) {
    return join(this.root, name);
  }

  /** Writes text, or any other value as JSON. */
  write(name, content, mode) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(
      this.path(name),
      typeof content === "string" ? content : JSON.stringify(content, null, 2),
      { mode },
    );
    return this;
  }

  withServers(servers) {
    return this.write(CONFIG, { mcp: { servers } });
  }

  read(name) {
    return readFileSync(this.path(name), "utf8");
  }

  /** Starts any program. It is stopped when the home closes. */
  start(command, args, { env, ...options } = {}) {
    const child = new Child(command, args, {
      cwd: this.root,
      env: { ...this.env, ...env },
      ...options,
    });
    this.#children.push(child);
    return child;
  }

  /** Runs any program to its end, whatever its exit code. */
  run(command, args, { input, ...options } = {}) {
    return this.start(command, args, options).finish(input);
  }

  /** Runs any program, which must succeed. */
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

  /** Runs the function when the home closes. */
  onClose(cleanup) {
    this.#cleanups.unshift(cleanup);
  }

  async close() {
    for (const cleanup of this.#cleanups.splice(0)) await cleanup();
    await Promise.all(this.#children.map((child) => child.stop()));
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }
}
