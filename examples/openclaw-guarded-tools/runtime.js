// The one runtime of this Gateway. OpenClaw may register a plugin several times, and
// each registration must not start the servers again.
/** @import { OpenClawMcp, Runtime } from "openclaw-mcp" */
/** @import { PluginApi } from "./types.js" */
import { open } from "openclaw-mcp";

/** A server that takes longer to start is left out until it is ready. */
export const CATALOG_WAIT_MS = 30_000;

/** @type {Promise<Runtime> | undefined} */
let opening;

/**
 * The servers that the plugin's config names, without those that are disabled or gone.
 * @param {OpenClawMcp} mcp
 * @param {PluginApi} api
 * @returns {Promise<string[]>} An empty list means all servers.
 */
async function selectedServers(mcp, api) {
  const named = api.pluginConfig?.servers ?? [];
  const { servers } = await mcp.status();
  const selected = [];
  for (const name of named) {
    if (servers.some((server) => server.name === name && server.enabled)) {
      selected.push(name);
    } else {
      api.logger.warn(
        `The plugin's server "${name}" is disabled or not saved. ` +
          "Enable it and restart the Gateway, or remove it from the plugin's config.",
      );
    }
  }
  if (named.length > 0 && selected.length === 0) {
    throw new Error("None of the servers in the plugin's config is enabled.");
  }
  return selected;
}

/**
 * @param {PluginApi} api
 * @returns {Promise<Runtime>}
 */
async function openRuntime(api) {
  const mcp = open();
  return mcp.runtime({
    clientName: "openclaw",
    servers: await selectedServers(mcp, api),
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
