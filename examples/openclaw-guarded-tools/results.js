// Turns a server's result into one for the agent, which takes only text and images.
/** @import { Content, ToolResult } from "./types.js" */

/**
 * @typedef {object} McpContent
 * @property {string} type
 * @property {string} [text]
 * @property {string} [data]
 * @property {string} [mimeType]
 * @property {{ uri?: string, text?: string, blob?: string }} [resource]
 */

/**
 * @typedef {object} McpResult
 * @property {McpContent[]} [content]
 * @property {unknown} [structuredContent]
 * @property {boolean} [isError]
 */

/**
 * @param {string} text
 * @returns {ToolResult}
 */
export function textResult(text) {
  return { content: [{ type: "text", text }], details: {} };
}

/**
 * @param {McpContent} part
 * @returns {Content}
 */
function agentContent(part) {
  const { type, text, data, mimeType, resource } = part;
  if (type === "text" && typeof text === "string") {
    return { type, text };
  }
  if (type === "image" && data && mimeType) {
    return { type, data, mimeType };
  }
  // Base64 would only fill the model's context.
  if (data || resource?.blob) {
    const name = resource?.uri ?? mimeType;
    return { type: "text", text: `[Binary ${type} left out: ${name}]` };
  }
  return { type: "text", text: JSON.stringify(part) };
}

/**
 * A result that the server marks as an error is thrown, as OpenClaw expects.
 * @param {unknown} result
 * @returns {ToolResult}
 */
export function agentResult(result) {
  const mcpResult = /** @type {McpResult} */ (result);
  const { structuredContent, isError } = mcpResult;
  const content = (mcpResult.content ?? []).map(agentContent);
  if (content.length === 0 && structuredContent !== undefined) {
    content.push({ type: "text", text: JSON.stringify(structuredContent) });
  }
  if (isError) {
    const texts = content.filter((part) => part.type === "text");
    const message = texts.map((part) => part.text).join("\n");
    throw new Error(message || "The tool failed, and gave no reason.");
  }
  return { content, details: { structuredContent } };
}
