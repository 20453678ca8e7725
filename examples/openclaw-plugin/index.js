// An OpenClaw plugin that answers the Gateway method `mcp-status.get` from the
// native registry.
import { open } from "openclaw-mcp";

/**
 * @typedef {object} GatewayCall
 * @property {(ok: boolean, payload: unknown) => void} respond
 */

/** @typedef {(call: GatewayCall) => Promise<void>} Handler */

/**
 * The part of OpenClaw's plugin API that this plugin uses.
 * @typedef {object} PluginApi
 * @property {(name: string, handler: Handler) => void} registerGatewayMethod
 */

export default {
  id: "mcp-status",

  /** @param {PluginApi} api */
  register(api) {
    const mcp = open();
    api.registerGatewayMethod("mcp-status.get", async ({ respond }) => {
      const status = await mcp.status();
      respond(true, status);
    });
  },
};
