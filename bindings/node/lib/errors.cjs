// The package's error, and how errors and arguments cross to the addon.
/** @import { ConfigIssue, ErrorKind } from "../index.js" */
"use strict";

class McpError extends Error {
  name = "McpError";

  /**
   * @param {ErrorKind} kind
   * @param {string} message
   * @param {string} [hint]
   * @param {ConfigIssue[]} [issues]
   */
  constructor(kind, message, hint, issues = []) {
    super(message);
    this.kind = kind;
    this.hint = hint;
    this.issues = issues;
  }
}

/**
 * The addon throws errors whose message is JSON. This turns such an error into an
 * `McpError`, and returns any other as it is.
 * @param {unknown} error
 * @returns {unknown}
 */
function decodeError(error) {
  if (!(error instanceof Error) || !error.message.startsWith('{"kind"')) {
    return error;
  }
  const { kind, message, hint, issues } = JSON.parse(error.message);
  return new McpError(kind, message, hint ?? undefined, issues);
}

/**
 * Refuses NaN and Infinity. JSON would turn them into null, which the addon reads
 * as "not given".
 * @param {unknown[]} args
 * @returns {string}
 */
function encodeArguments(args) {
  return JSON.stringify(args, (key, value) => {
    if (typeof value === "number" && !Number.isFinite(value)) {
      const message = `${key} is ${value}, and must be a finite number.`;
      throw new McpError("invalidInput", message);
    }
    return value;
  });
}

/**
 * Runs a function of the host, and reports how it ended to the addon.
 * @param {() => unknown} work
 * @returns {Promise<string>} JSON with either a `value` or an `error`.
 */
async function encodeOutcome(work) {
  try {
    const value = await work();
    return JSON.stringify({ value: value ?? null });
  } catch (error) {
    const kind = error instanceof McpError ? error.kind : undefined;
    const message = error instanceof Error ? error.message : String(error);
    return JSON.stringify({ error: { kind, message } });
  }
}

module.exports = { McpError, decodeError, encodeArguments, encodeOutcome };
