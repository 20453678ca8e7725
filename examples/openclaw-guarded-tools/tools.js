// The agent's two tools. A plugin has to name its tools in its manifest, so the
// servers' tools cannot be offered one by one.
/** @import { Catalog, Runtime } from "openclaw-mcp" */
/** @import { CallParams, Tool } from "./types.js" */
import { McpError } from "openclaw-mcp";

import { takeAllowance } from "./approvals.js";
import { agentResult, textResult } from "./results.js";

const MAX_SUMMARY_LENGTH = 200;

/**
 * Gives the work's result. The agent reads only an error's message, so a hint is added to it.
 * @template T
 * @param {() => Promise<T>} work
 * @returns {Promise<T>}
 */
async function withHints(work) {
  try {
    return await work();
  } catch (error) {
    if (error instanceof McpError && error.hint) {
      throw new Error(`${error.message} ${error.hint}`, { cause: error });
    }
    throw error;
  }
}

/**
 * @param {Catalog} catalog
 * @returns {string} A line for each tool, and for each server that is left out.
 */
function overview({ tools, diagnostics }) {
  const lines = [];
  for (const { name, description } of tools) {
    const summary = description.replace(/\s+/g, " ");
    lines.push(
      `${name}: ${summary.slice(0, MAX_SUMMARY_LENGTH).toWellFormed()}`,
    );
  }
  for (const { serverName, message, hint } of diagnostics) {
    lines.push(`Left out, ${serverName}: ${message} ${hint ?? ""}`.trim());
  }
  return lines.join("\n") || "No MCP server offers a tool.";
}

/**
 * @param {Catalog} catalog
 * @param {string} name
 * @returns {string} The tool's whole definition, as JSON.
 */
function definitionOf({ tools }, name) {
  const tool = tools.find((candidate) => candidate.name === name);
  if (!tool) {
    throw new Error(`There is no tool "${name}". Omit the name to list all.`);
  }
  const definition = /** @type {object} */ (tool.definition);
  return JSON.stringify({ ...definition, name });
}

/**
 * @param {() => Promise<Runtime>} getRuntime
 * @returns {Tool<{ name?: string }>}
 */
export function listTool(getRuntime) {
  return {
    name: "mcp_tools",
    label: "MCP tools",
    description:
      "Lists the tools of the user's MCP servers. With a name, it gives that tool's " +
      "whole description and input schema. Run a tool with mcp_call.",
    resultContentSource: "network",
    parameters: {
      type: "object",
      properties: {
        name: { type: "string", description: "A name from the list." },
      },
    },
    execute: (_toolCallId, { name }, signal) =>
      withHints(async () => {
        const runtime = await getRuntime();
        const catalog = await runtime.catalog({ signal });
        const text = name ? definitionOf(catalog, name) : overview(catalog);
        return textResult(text);
      }),
  };
}

/**
 * @param {() => Promise<Runtime>} getRuntime
 * @returns {Tool<CallParams>}
 */
export function callTool(getRuntime) {
  return {
    name: "mcp_call",
    label: "MCP call",
    description:
      "Runs a tool of the user's MCP servers. Get its name and input schema from " +
      "mcp_tools first. Some calls wait for the user's approval.",
    resultContentSource: "network",
    parameters: {
      type: "object",
      properties: {
        name: { type: "string", description: "A name from mcp_tools." },
        arguments: {
          type: "object",
          description: "The tool's input, as its schema describes it.",
          additionalProperties: true,
        },
      },
      required: ["name"],
    },
    execute: (toolCallId, params, signal) =>
      withHints(async () => {
        const runtime = await getRuntime();
        const result = await runtime.call(params.name, params.arguments, {
          signal,
          async onApproval(heldCall) {
            const isAllowed = takeAllowance(toolCallId, heldCall, params);
            return isAllowed ? "allow" : "deny";
          },
        });
        return agentResult(result);
      }),
  };
}
