// Starts and ends child processes, and waits for what they should bring about.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 180_000;
const GRACE_MS = 5_000;

/** A child in a process group of its own. `stdout` and `stderr` grow as it prints. */
export class Child {
  stdout = "";
  stderr = "";

  constructor(command, args, options = {}) {
    this.process = spawn(command, args, { detached: true, ...options });
    this.process.stdout
      ?.setEncoding("utf8")
      .on("data", (text) => (this.stdout += text));
    this.process.stderr
      ?.setEncoding("utf8")
      .on("data", (text) => (this.stderr += text));
    this.process.stdin?.on("error", () => {});
    this.process.on("error", (cause) => (this.stderr += cause.message));
    this.closed = new Promise((resolve) =>
      this.process.on("close", (code) => resolve((this.code = code))),
    );
  }

  /** Closes stdin after `input` and waits for the end. */
  async finish(input = "") {
    this.process.stdin?.end(input);
    const timer = setTimeout(() => this.#signalGroup("SIGKILL"), PATIENCE_MS);
    await this.closed;
    clearTimeout(timer);
    return this;
  }

  /** The first match of the pattern in either stream, once it is there. */
  printed(pattern) {
    return until(
      () => pattern.exec(this.stdout) ?? pattern.exec(this.stderr),
      () => `${pattern} in ${this}`,
    );
  }

  /** Ends the child and all that it started. */
  async stop() {
    if (this.code !== undefined) return;
    this.#signalGroup("SIGTERM");
    await Promise.race([
      this.closed,
      sleep(GRACE_MS, undefined, { ref: false }),
    ]);
    this.#signalGroup("SIGKILL");
  }

  get json() {
    return JSON.parse(this.stdout);
  }

  toString() {
    return `${this.process.spawnargs.join(" ")}\nexit ${this.code}\n${this.stdout}${this.stderr}`;
  }

  #signalGroup(signal) {
    try {
      process.kill(-this.process.pid, signal);
    } catch {
      // The group has ended already.
    }
  }
}

/** The first truthy result of `probe`. `wanted`, a string or a function, names it if it never comes. */
export async function until(
  probe,
  wanted = "a condition",
  patienceMs = PATIENCE_MS / 3,
) {
  for (
    const deadline = Date.now() + patienceMs;
    Date.now() < deadline;
    await sleep(25)
  ) {
    const result = await probe();
    if (result) return result;
  }
  throw new Error(
    `Gave up waiting for ${typeof wanted === "function" ? wanted() : wanted}`,
  );
}

/** A loopback port on which nothing listens. */
export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Returns once something accepts connections on the loopback port. */
export function listening(port, patienceMs) {
  const accepts = () => {
    const socket = connect(port, "127.0.0.1");
    return once(socket, "connect").then(
      () => socket.destroy(),
      () => false,
    );
  };
  return until(accepts, `a listener on port ${port}`, patienceMs);
}
