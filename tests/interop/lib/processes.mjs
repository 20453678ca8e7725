// Starts and ends child processes, and waits for conditions.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const EXIT_TIMEOUT_MS = 180_000;
const SIGTERM_TIMEOUT_MS = 5_000;
const CONDITION_TIMEOUT_MS = 60_000;
const POLL_INTERVAL_MS = 25;

/** A child process in a process group of its own. */
export class Child {
  /** What the child has printed to stdout so far. */
  stdout = "";
  /** What the child has printed to stderr so far. */
  stderr = "";
  /** The exit code: undefined while the child runs, and null after a signal. */
  code;

  constructor(command, args, options = {}) {
    this.process = spawn(command, args, { detached: true, ...options });
    this.process.stdout?.setEncoding("utf8").on("data", (text) => {
      this.stdout += text;
    });
    this.process.stderr?.setEncoding("utf8").on("data", (text) => {
      this.stderr += text;
    });
    this.process.stdin?.on("error", () => {
      // A child may exit without reading its input.
    });
    this.process.on("error", (error) => {
      this.stderr += error.message;
    });
    this.closed = new Promise((resolve) => {
      this.process.on("close", (code) => {
        this.code = code;
        resolve(code);
      });
    });
  }

  /** Writes `input`, closes stdin, and waits for the child to exit. */
  async finish(input = "") {
    this.process.stdin?.end(input);
    let timedOut = false;
    const timer = setTimeout(() => {
      timedOut = true;
      this.#signalGroup("SIGKILL");
    }, EXIT_TIMEOUT_MS);
    await this.closed;
    clearTimeout(timer);
    if (timedOut) {
      throw new Error(`Gave up waiting for the exit of ${this}`);
    }
    return this;
  }

  /** Waits until stdout or stderr matches the pattern, and returns the match. */
  printed(pattern) {
    return until(
      () => pattern.exec(this.stdout) ?? pattern.exec(this.stderr),
      () => `${pattern} in ${this}`,
    );
  }

  /** Ends the child and every process that it started. */
  async stop() {
    if (this.code !== undefined) {
      return;
    }
    this.#signalGroup("SIGTERM");
    const timeout = sleep(SIGTERM_TIMEOUT_MS, undefined, { ref: false });
    await Promise.race([this.closed, timeout]);
    this.#signalGroup("SIGKILL");
  }

  /** The child's stdout, parsed as JSON. */
  get json() {
    return JSON.parse(this.stdout);
  }

  /** The command line, exit code and output, for a failed assertion. */
  toString() {
    const commandLine = this.process.spawnargs.join(" ");
    return `${commandLine}\nexit ${this.code}\n${this.stdout}${this.stderr}`;
  }

  #signalGroup(signal) {
    try {
      process.kill(-this.process.pid, signal);
    } catch {
      // The process group has ended already.
    }
  }
}

/**
 * Calls `check` until it gives a truthy value, and returns that value.
 * `description`, a string or a function that gives one, names the condition in
 * the error that is thrown after the timeout.
 */
export async function until(
  check,
  description = "a condition",
  timeoutMs = CONDITION_TIMEOUT_MS,
) {
  const deadline = Date.now() + timeoutMs;
  while (Date.now() < deadline) {
    const result = await check();
    if (result) {
      return result;
    }
    await sleep(POLL_INTERVAL_MS);
  }
  const text = typeof description === "function" ? description() : description;
  throw new Error(`Gave up waiting for ${text}`);
}

/** Finds a loopback port on which nothing listens. */
export async function freePort() {
  const server = createServer();
  const port = await listenOnLoopback(server);
  server.close();
  await once(server, "close");
  return port;
}

/** Makes a server listen on a free loopback port, and returns the port. */
export async function listenOnLoopback(server) {
  server.listen(0, "127.0.0.1");
  await once(server, "listening");
  return server.address().port;
}

/** Tells whether something accepts connections on the loopback port. */
export async function acceptsConnections(port) {
  const socket = connect(port, "127.0.0.1");
  try {
    await once(socket, "connect");
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/** Waits until something accepts connections on the loopback port. */
export function listening(port, timeoutMs) {
  return until(
    () => acceptsConnections(port),
    `a listener on port ${port}`,
    timeoutMs,
  );
}
