// What the Gateway shows of a held call. A model and a server chose its texts.
/** @import { CatalogTool } from "openclaw-mcp" */
/** @import { JsonObject, Question } from "./types.js" */

/** The Gateway's limit for a description, in UTF-16 units. */
const MAX_DESCRIPTION_LENGTH = 512;
const CUT_MARK =
  "… [CUT]\n```\nThe call is too long to show, so it can only be denied.";

/** What draws nothing or breaks a line, and the backtick, which could end the code block. */
const UNSAFE_CHARACTER = /(?! )[\p{C}\p{Z}\p{DI}\u2800`]/gu;

/**
 * @param {string} text
 * @returns {string} The text, with an escape such as `\u{200b}` for each unsafe character.
 */
function visible(text) {
  return text.replace(
    UNSAFE_CHARACTER,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

/**
 * @param {CatalogTool} tool
 * @param {JsonObject} args
 * @returns {Question}
 */
export function questionFor(tool, args) {
  // A name in the catalog has at most 64 plain characters, and a title may have 80.
  const title = `Run ${tool.name}`;
  const start = [
    "Allow it once?",
    "```",
    `server: ${visible(tool.server)}`,
    `tool: ${visible(tool.tool)}`,
    `arguments: ${visible(JSON.stringify(args))}`,
  ].join("\n");
  const whole = `${start}\n\`\`\``;
  if (whole.length <= MAX_DESCRIPTION_LENGTH) {
    const allowedDecisions = ["allow-once", "deny"];
    return { title, description: whole, allowedDecisions };
  }
  // Nobody may allow what they cannot read in full.
  const shown = start.slice(0, MAX_DESCRIPTION_LENGTH - CUT_MARK.length);
  const description = shown.toWellFormed() + CUT_MARK;
  return { title, description, allowedDecisions: ["deny"] };
}
