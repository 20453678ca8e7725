// The messages that the page shows: notices, findings, failures and toasts.
/** @import { Finding, Issue } from "./types.js" */
import { Failure } from "./api.js";
import { byId, create, setChildren } from "./dom.js";

const TOAST_DURATION_MS = 5000;
let toastTimer = 0;

/**
 * Splits a text at its backticks, and sets what lies between them as code.
 * @param {string} text
 * @returns {(Node | string)[]}
 */
function withInlineCode(text) {
  return text.split("`").map((part, index) => {
    const isCode = index % 2 === 1;
    return isCode ? create("code", {}, part) : part;
  });
}

/**
 * @param {string} [hint]
 * @returns {HTMLElement | undefined}
 */
function hintElement(hint) {
  if (!hint) {
    return undefined;
  }
  return create("span", { class: "hint" }, ...withInlineCode(hint));
}

/**
 * @param {Finding} finding
 * @returns {HTMLLIElement}
 */
export function findingItem({ level, message, hint }) {
  const label = create("strong", {}, `${level}: `);
  return create("li", { class: level }, label, message, hintElement(hint));
}

/**
 * @param {"good" | "error" | "warning" | "info"} level
 * @param {string} text
 * @returns {HTMLElement}
 */
export function notice(level, text) {
  return create("p", { class: `notice ${level}` }, text);
}

/**
 * An issue's message, after the path of the setting that it is about.
 * @param {Issue} issue
 * @returns {string}
 */
export function describeIssue({ path, message }) {
  return path === "<root>" ? message : `${path} ${message}`;
}

/**
 * A notice with an error's message, its issues and its hint.
 * @param {unknown} error
 * @param {string} [prefix] Text to put before the message.
 * @returns {HTMLElement}
 */
export function failureNotice(error, prefix = "") {
  const failure = error instanceof Failure ? error : new Failure(String(error));
  const lines = [prefix + failure.message];
  for (const issue of failure.issues) {
    const position = issue.line ? `Line ${issue.line}: ` : "";
    lines.push(position + describeIssue(issue));
  }
  return create(
    "p",
    { class: "notice error" },
    lines.join("\n"),
    hintElement(failure.hint),
  );
}

/**
 * Shows a notice in the corner of the page for a few seconds.
 * @param {Element} content
 */
export function toast(content) {
  const area = byId("toast", HTMLElement);
  setChildren(area, content);
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => setChildren(area), TOAST_DURATION_MS);
}
