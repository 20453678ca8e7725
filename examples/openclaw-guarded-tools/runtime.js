// The one runtime of this Gateway. OpenClaw may register a plugin several times, and
// each registration must not start the servers again.
/** @import { Runtime } from "openclaw-mcp" */
/** @import { PluginApi } from "./types.js" */
import { open } from "openclaw-mcp";

/** A server that takes longer to start is left out until it is ready. */
export const CATALOG_WAIT_MS = 30_000;

/** @type {Promise<Runtime> | undefined} */
let opening;

/**
 * @param {PluginApi} api
 * @returns {Promise<Runtime>}
 */
async function openRuntime(api) {
  return open().runtime({
    clientName: "openclaw",
    servers: api.pluginConfig?.servers ?? [],
    catalogWaitMs: CATALOG_WAIT_MS,
    onEvent(event) {
      if (event.type === "warning") {
        api.logger.warn(event.text);
      }
    },
  });
}

/**
 * Opens the runtime at its first use. After a failure, the next use tries again.
 * @param {PluginApi} api
 * @returns {Promise<Runtime>}
 */
export function sharedRuntime(api) {
  opening ??= openRuntime(api).catch((error) => {
    opening = undefined;
    throw error;
  });
  return opening;
}

/** Ends the servers' processes and connections. */
export async function closeRuntime() {
  const closing = opening;
  opening = undefined;
  // A runtime that failed to open has nothing to close, and its user got the error.
  const runtime = await closing?.catch(() => undefined);
  await runtime?.close();
}
