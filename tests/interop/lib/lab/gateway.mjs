// Starts and stops the real Gateway.
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  closeSync,
  cpSync,
  openSync,
  readFileSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";

import { connect, newDevice } from "./client.mjs";
import { gatewayConfig, isolatedEnv } from "./config.mjs";
import { patiently } from "./http.mjs";

const START_TIMEOUT_MS = 280_000;
const STOP_TIMEOUT_MS = 20_000;
const PLUGIN_FILES = ["index.js", "openclaw.plugin.json", "package.json"];

export class Gateway {
  /**
   * The lab's own admin connection, which is subscribed to session events.
   * Every start replaces it.
   */
  admin;
  #options;
  #child;
  #device = newDevice();

  constructor(options) {
    const { home, port } = options;
    this.#options = options;
    this.url = `ws://127.0.0.1:${port}`;
    this.log = join(home, "gateway.log");
    this.env = {
      ...isolatedEnv(home),
      NODE_OPTIONS: `--import=${import.meta.resolve("./no-dns.mjs")}`,
    };
    writeFileSync(
      join(this.env.OPENCLAW_STATE_DIR, "openclaw.json"),
      JSON.stringify(gatewayConfig(options), null, 2),
      { mode: 0o600 },
    );
    // The Gateway checks who owns a plugin's files, so it gets a private copy.
    for (const file of PLUGIN_FILES) {
      const source = join(import.meta.dirname, "plugin", file);
      cpSync(source, join(home, "plugin", file));
    }
  }

  get running() {
    return this.#child?.exitCode === null && this.#child.signalCode === null;
  }

  /** Resolves once the Gateway accepts clients and polls the Bot API. */
  async start(retries = 2) {
    if (this.running) {
      return;
    }
    const { telegram } = this.#options;
    const pollsBefore = telegram.polls();
    this.#spawn();

    let admin;
    const hasStartedOrExited = async () => {
      if (this.running && telegram.polls() > pollsBefore) {
        admin = await this.#tryToConnect();
      }
      return admin !== undefined || !this.running;
    };
    await patiently(
      "the Gateway to start",
      hasStartedOrExited,
      START_TIMEOUT_MS,
    );

    if (!this.running) {
      const logTail = readFileSync(this.log, "utf8").slice(-2000);
      // On an overloaded machine, the Gateway can time out on its own database
      // lease and exit.
      if (retries > 0 && /\blease\b/.test(logTail)) {
        return this.start(retries - 1);
      }
      throw new Error(`the Gateway exited:\n${logTail}`);
    }
    this.admin = admin;
    await admin.request("sessions.subscribe");
  }

  async stop(signal = "SIGTERM") {
    if (!this.running) {
      return;
    }
    const child = this.#child;
    const killTimer = setTimeout(() => child.kill("SIGKILL"), STOP_TIMEOUT_MS);
    child.kill(signal);
    await once(child, "exit");
    clearTimeout(killTimer);
  }

  async #tryToConnect() {
    try {
      return await connect(this.url, {
        auth: { token: this.#options.token },
        device: this.#device,
        scopes: ["operator.admin"],
      });
    } catch {
      // The Gateway refuses connections until it has finished starting.
      return undefined;
    }
  }

  #spawn() {
    const entry = join(
      process.env.OPENCLAW_REF,
      "node_modules/openclaw/openclaw.mjs",
    );
    const log = openSync(this.log, "a");
    this.#child = spawn(process.execPath, [entry, "gateway", "run"], {
      cwd: this.#options.home,
      env: this.env,
      detached: true,
      stdio: ["ignore", log, log],
    });
    closeSync(log);

    // This shell kills the Gateway's process group when its stdin closes. That
    // happens even if the test is killed, so no Gateway is left running.
    const script = `read _; kill -s KILL -- -${this.#child.pid}`;
    const watchdog = spawn("sh", ["-c", script], {
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    this.#child.once("exit", () => watchdog.stdin.end());
  }
}
