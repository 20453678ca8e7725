// Raises a guard's question as an approval of the Gateway.
//
// The Gateway asks before a tool runs, and the guard asks while it runs. So the
// Gateway's answer is kept, and given to the guard for exactly that call.
/** @import { Runtime } from "openclaw-mcp" */
/** @import { CallParams, HookResult, ToolCallEvent } from "./types.js" */
import { questionFor } from "./question.js";

/** An allowed call runs at once, unless something else blocks it. */
const ALLOWANCE_LIFETIME_MS = 120_000;

/**
 * The calls that a person has allowed and that have not run, each with its expiry.
 * @type {Map<string, NodeJS.Timeout>}
 */
const allowedCalls = new Map();

/**
 * @param {string | undefined} toolCallId
 * @param {{ server: string, tool: string }} target
 * @param {CallParams} params
 * @returns {string}
 */
function keyOf(toolCallId, { server, tool }, params) {
  return JSON.stringify([toolCallId, server, tool, params.arguments ?? {}]);
}

/** @param {string} key */
function allowOnce(key) {
  clearTimeout(allowedCalls.get(key));
  const expire = () => allowedCalls.delete(key);
  allowedCalls.set(key, setTimeout(expire, ALLOWANCE_LIFETIME_MS).unref());
}

/**
 * Has the Gateway ask a person, if a guard would hold this call of `mcp_call`.
 * @param {Runtime} runtime
 * @param {ToolCallEvent} event
 * @returns {Promise<HookResult | undefined>}
 */
export async function askIfHeld(runtime, { toolCallId, params }) {
  const { tools } = await runtime.catalog();
  const tool = tools.find(({ name }) => name === params.name);
  if (!tool?.needsApproval) {
    return undefined;
  }
  const key = keyOf(toolCallId, tool, params);
  return {
    requireApproval: {
      ...questionFor(tool, params.arguments ?? {}),
      onResolution(decision) {
        if (decision === "allow-once") {
          allowOnce(key);
        }
      },
    },
  };
}

/**
 * Whether a person has allowed this very call. It is true only once.
 * @param {string} toolCallId
 * @param {{ server: string, tool: string }} heldCall
 * @param {CallParams} params
 * @returns {boolean}
 */
export function takeAllowance(toolCallId, heldCall, params) {
  const key = keyOf(toolCallId, heldCall, params);
  clearTimeout(allowedCalls.get(key));
  return allowedCalls.delete(key);
}
