// Reduces a command's JSON and files to what both programs must agree on.
import { createRequire } from "node:module";
import { isDeepStrictEqual } from "node:util";

const require = createRequire(`${process.env.SUITE_PACKAGES}/`);
const JSON5 = require("json5");

/** The keys of lists whose order means nothing. */
const UNORDERED_KEYS = ["issues", "diagnostics"];
/** The keys of sentences, which each program words in its own way. */
const PROSE_KEYS = ["message", "approvalHint"];
/** The keys that are details of OpenClaw's schema library. */
const IGNORED_KEYS = ["allowedValues"];
/** The top-level keys of the config that a command may rewrite. */
const REWRITTEN_KEYS = ["mcp", "meta"];
/** An ISO time, or milliseconds since 1970. */
const TIME = /^(\d{4}-\d\d-\d\dT[\d:.]+Z|\d{13})$/;

/** Some cases expect output or a file that cannot be parsed. */
function parseOrUndefined(parser, text) {
  try {
    return parser.parse(text);
  } catch {
    return undefined;
  }
}

function byServerAndLevel(left, right) {
  const leftKey = `${left.serverName} ${left.level}`;
  const rightKey = `${right.serverName} ${right.level}`;
  if (leftKey === rightKey) {
    return 0;
  }
  return leftKey < rightKey ? -1 : 1;
}

function comparableValue(value, key = "") {
  if (Array.isArray(value)) {
    const items = value.map((item) => comparableValue(item));
    return UNORDERED_KEYS.includes(key) ? items.sort(byServerAndLevel) : items;
  }
  if (typeof value === "object" && value !== null) {
    const entries = Object.entries(value)
      .filter(([name]) => !IGNORED_KEYS.includes(name))
      .map(([name, field]) => [name, comparableValue(field, name)]);
    return Object.fromEntries(entries);
  }
  if (PROSE_KEYS.includes(key) && typeof value === "string" && value.trim()) {
    return "<text>";
  }
  if (key.endsWith("At") && TIME.test(value)) {
    return "<time>";
  }
  return value;
}

/** JSON output, with its sentences and times masked and its unordered lists sorted. */
export function comparableOutput(stdout) {
  return comparableValue(parseOrUndefined(JSON, stdout));
}

export function comparableFile(text) {
  return { content: parseOrUndefined(JSON5, text) };
}

/** The `mcp` section, the order of its servers, and the other keys that were kept. */
export function comparableConfig(text, originalText = "{}") {
  const config = parseOrUndefined(JSON5, text);
  const original = parseOrUndefined(JSON5, originalText);
  if (!config || !original) {
    return { content: config };
  }
  const keptKeys = Object.keys(original)
    .filter((key) => !REWRITTEN_KEYS.includes(key))
    .filter((key) => isDeepStrictEqual(config[key], original[key]));
  return {
    mcp: config.mcp ?? null,
    server_order: Object.keys(config.mcp?.servers ?? {}),
    kept_keys: keptKeys,
  };
}
