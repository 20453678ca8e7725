// The lab: a real OpenClaw Gateway on loopback. Its Telegram channel talks to a
// mock Bot API, and its agent to a scripted model. So it needs no account or key,
// and nothing leaves the machine. Send it one command at a time.
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { freePort } from "../processes.mjs";
import { labCommands } from "./commands.mjs";
import { Gateway } from "./gateway.mjs";
import { startModel } from "./model.mjs";
import { startTelegram } from "./telegram.mjs";

export { GUEST, OWNER } from "./telegram.mjs";

/**
 * Starts the lab. `overrides` is merged into the Gateway's openclaw.json.
 * `beforeStart` gets the Gateway's environment, in which it may install a plugin.
 */
export async function startLab(overrides = {}, { beforeStart } = {}) {
  const home = mkdtempSync(join(tmpdir(), "gateway-lab-"));
  const token = randomBytes(24).toString("hex");
  const tokenFile = join(home, "token");
  writeFileSync(tokenFile, `${token}\n`, { mode: 0o600 });

  const telegram = await startTelegram();
  const model = await startModel();
  const gateway = new Gateway({
    home,
    port: await freePort(),
    token,
    telegram,
    model,
    overrides,
  });

  async function close() {
    await gateway.stop("SIGKILL");
    await Promise.all([telegram.close(), model.close()]);
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }

  try {
    await beforeStart?.(gateway.env);
    await gateway.start();
  } catch (error) {
    await close();
    throw error;
  }
  return {
    url: gateway.url,
    token,
    tokenFile,
    stateDir: gateway.env.OPENCLAW_STATE_DIR,
    log: gateway.log,
    ...labCommands({ gateway, telegram, model }),
    close,
  };
}
