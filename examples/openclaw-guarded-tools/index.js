// An OpenClaw plugin that gives the agent the tools of the saved MCP servers. Each call
// passes the guards of openclaw-mcp, and a held call becomes an approval of the Gateway.
/** @import { PluginApi } from "./types.js" */
import { askIfHeld } from "./approvals.js";
import { CATALOG_WAIT_MS, closeRuntime, sharedRuntime } from "./runtime.js";
import { callTool, listTool } from "./tools.js";

/** The hook reads the catalog, and OpenClaw blocks a call whose hook is late. */
const HOOK_TIMEOUT_MS = 2 * CATALOG_WAIT_MS;

/** @param {PluginApi} api */
function warnOfUnguardedTools(api) {
  if (!api.config.tools?.deny?.includes("bundle-mcp")) {
    api.logger.warn(
      "OpenClaw may also give the agent your MCP servers directly, past every guard. " +
        'Add "bundle-mcp" to tools.deny in openclaw.json.',
    );
  }
}

export default {
  id: "guarded-tools",
  name: "Guarded MCP tools",

  /** @param {PluginApi} api */
  register(api) {
    const runtime = () => sharedRuntime(api);
    const call = callTool(runtime);

    api.registerTool(listTool(runtime));
    api.registerTool(call);
    api.on(
      "before_tool_call",
      async (event) => askIfHeld(await runtime(), event),
      { matcher: [call.name], timeoutMs: HOOK_TIMEOUT_MS },
    );
    api.registerService({
      id: "guarded-tools",
      start: () => warnOfUnguardedTools(api),
      stop: closeRuntime,
    });
  },
};
