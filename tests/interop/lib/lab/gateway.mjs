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

export class Gateway {
  #options;
  #child;
  #device = newDevice();
  /** The lab's own admin connection, subscribed to session events; replaced on every start. */
  admin;

  constructor(options) {
    const { home, port } = (this.#options = options);
    this.url = `ws://127.0.0.1:${port}`;
    this.log = join(home, "gateway.log");
    this.env = {
      ...isolatedEnv(home),
      NODE_OPTIONS: `--import=${import.meta.resolve("./no-dns.mjs")}`,
    };
    const config = JSON.stringify(gatewayConfig(options), null, 2);
    writeFileSync(join(this.env.OPENCLAW_STATE_DIR, "openclaw.json"), config, {
      mode: 0o600,
    });
    // The Gateway checks who owns a plugin's files, so it gets a private copy.
    for (const file of ["index.js", "openclaw.plugin.json", "package.json"]) {
      cpSync(
        join(import.meta.dirname, "plugin", file),
        join(home, "plugin", file),
      );
    }
  }

  get running() {
    return this.#child?.exitCode === null && this.#child.signalCode === null;
  }

  /** Resolves once the Gateway accepts clients and is polling the chat service. */
  async start(retries = 2) {
    if (this.running) return;
    const { token, telegram } = this.#options;
    const pollsBefore = telegram.polls();
    const login = {
      auth: { token },
      device: this.#device,
      scopes: ["operator.admin"],
    };
    const attempt = () =>
      telegram.polls() > pollsBefore &&
      connect(this.url, login).catch(() => null);
    this.#spawn();
    const admin = await patiently(
      "the Gateway to start",
      () => !this.running || attempt(),
      280_000,
    );
    if (!this.running) {
      const tail = readFileSync(this.log, "utf8").slice(-2000);
      // On an overloaded machine the Gateway can time out on its own database lease and give up.
      if (retries && /\blease\b/.test(tail)) return this.start(retries - 1);
      throw new Error(`the Gateway exited:\n${tail}`);
    }
    this.admin = admin;
    await admin.request("sessions.subscribe");
  }

  async stop(signal = "SIGTERM") {
    if (!this.running) return;
    const child = this.#child;
    const impatience = setTimeout(() => child.kill("SIGKILL"), 20_000);
    child.kill(signal);
    await once(child, "exit");
    clearTimeout(impatience);
  }

  #spawn() {
    const entry = join(
      process.env.OPENCLAW_REF,
      "node_modules/openclaw/openclaw.mjs",
    );
    const log = openSync(this.log, "a");
    const options = {
      cwd: this.#options.home,
      env: this.env,
      detached: true,
      stdio: ["ignore", log, log],
    };
    this.#child = spawn(process.execPath, [entry, "gateway", "run"], options);
    closeSync(log);

    // Kills the Gateway's process group when its pipe closes, which happens even if the lab is killed.
    const script = `read _; kill -s KILL -- -${this.#child.pid}`;
    const reaper = spawn("sh", ["-c", script], {
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    this.#child.once("exit", () => reaper.stdin.end());
  }
}
