// An OpenClaw plugin that answers the Gateway method `mcp-status.get` from the native registry.
import { open } from "openclaw-mcp";

/** @typedef {(call: { respond: (ok: boolean, payload: unknown) => void }) => Promise<void>} Handler */

export default {
  id: "mcp-status",
  /** @param {{ registerGatewayMethod: (name: string, handler: Handler) => void }} api */
  register(api) {
    const mcp = open();
    api.registerGatewayMethod("mcp-status.get", async ({ respond }) =>
      respond(true, await mcp.status()),
    );
  },
};
