// Shows the result of a tool call.
/** @import { ContentBlock, ToolResult } from "./app-types.js" */
import { create } from "./dom.js";
import { notice } from "./notices.js";

/** The image types that are shown. SVG is left out, since it is markup. */
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/**
 * A replacer for `JSON.stringify` that leaves out base64 data.
 * @param {string} key
 * @param {unknown} value
 * @returns {unknown}
 */
function withoutBinary(key, value) {
  return key === "data" || key === "blob" ? "(binary)" : value;
}

/**
 * @param {ContentBlock} block
 * @returns {HTMLElement}
 */
function blockElement(block) {
  if (block.type === "image" && IMAGE_TYPES.includes(block.mimeType ?? "")) {
    return create("img", {
      src: `data:${block.mimeType};base64,${block.data}`,
      alt: "An image from the tool",
    });
  }
  const text = block.text ?? JSON.stringify(block, withoutBinary, 2);
  // With a tabindex, a long text can be scrolled from the keyboard.
  return create("pre", { tabindex: "0" }, text);
}

/**
 * The result's content, or else its structured content as a text block.
 * @param {ToolResult} result
 * @returns {ContentBlock[]}
 */
function blocksOf({ content, structuredContent }) {
  if (Array.isArray(content) && content.length > 0) {
    return content;
  }
  const text = JSON.stringify(structuredContent ?? "No content", null, 2);
  return [{ type: "text", text }];
}

/**
 * @param {ToolResult} result
 * @returns {HTMLElement}
 */
export function resultElement(result) {
  const heading = result.isError
    ? notice("error", "The tool reported an error.")
    : create("h3", {}, "Result");
  const blocks = blocksOf(result).map(blockElement);
  return create("div", { class: "result" }, heading, ...blocks);
}
