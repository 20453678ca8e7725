// Shows the result of a tool call.
/** @import { Run, ToolResult } from "./app-types.js" */
import { blockElement, textElement } from "./calls/content.js";
import { indentJson } from "./calls/json-text.js";
import { create } from "./dom.js";
import { notice } from "./notices.js";

/**
 * @param {string} json
 * @returns {HTMLElement}
 */
function structuredElement(json) {
  return create(
    "div",
    { class: "block" },
    create("p", { class: "faint" }, "Structured content"),
    textElement(indentJson(json)),
  );
}

/**
 * A result can be large, so its text is laid out only when it is asked for.
 * @param {string} json
 * @returns {HTMLElement}
 */
function wholeResultElement(json) {
  const summary = create("summary", {}, "The whole result, as JSON");
  const details = create("details", { class: "block" }, summary);
  details.addEventListener(
    "toggle",
    () => details.append(textElement(indentJson(json))),
    { once: true },
  );
  return details;
}

/**
 * @param {string} server
 * @param {Run} run
 * @returns {HTMLElement}
 */
export function resultElement(server, { resultText, structuredText }) {
  /** @type {ToolResult} */
  const { content, isError } = JSON.parse(resultText) ?? {};
  const blocks = Array.isArray(content) ? content : [];
  const parts = blocks.map((block) => blockElement(server, block));
  // Older servers write `null` to say that they have no structured content.
  const isAbsent = structuredText === "null" && parts.length > 0;
  if (structuredText !== undefined && !isAbsent) {
    parts.push(structuredElement(structuredText));
  }
  return create(
    "div",
    { class: "result" },
    create("h3", {}, "Result"),
    isError === true && notice("error", "The tool reported an error."),
    parts.length === 0 && create("p", { class: "faint" }, "No content"),
    ...parts,
    wholeResultElement(resultText),
  );
}
