// Tells the user what the sandbox kept an App from doing, and how the App failed.
import { create } from "./dom.js";
import { notice } from "./notices.js";

const MAX_PROBLEMS = 10;
const MAX_DETAIL_LENGTH = 200;

/** What a browser names in place of a URL, for code that it did not run. */
const BLOCKED_CODE = new Map([
  ["eval", "running text as code (eval)"],
  ["wasm-eval", "running WebAssembly"],
]);

/** What each directive of the App's policy governs. */
const BLOCKED_LOADS = new Map([
  ["base-uri", "a base address"],
  ["connect-src", "a request"],
  ["font-src", "a font"],
  ["form-action", "sending a form"],
  ["frame-src", "a frame"],
  ["img-src", "an image"],
  ["media-src", "audio or video"],
  ["object-src", "an embedded object"],
  ["script-src", "a script"],
  ["script-src-elem", "a script"],
  ["style-src", "a style sheet"],
  ["style-src-elem", "a style sheet"],
  ["worker-src", "a worker"],
]);

/**
 * The App can write these reports itself, so they are only ever short text.
 * @param {unknown} value
 * @returns {string}
 */
function shortText(value) {
  return typeof value === "string" ? value.slice(0, MAX_DETAIL_LENGTH) : "";
}

/**
 * @param {Record<string, unknown>} report
 * @returns {string}
 */
function describe(report) {
  if ("error" in report) {
    return `The App failed: ${shortText(report.error)}`;
  }
  const source = shortText(report.source);
  const code = BLOCKED_CODE.get(source);
  if (code) {
    return `The sandbox blocked ${code}, which no App may do. Many Apps only try it, and work without it.`;
  }
  const load = BLOCKED_LOADS.get(shortText(report.directive)) ?? "a load";
  if (source === "blob" || source === "data") {
    return `The sandbox blocked ${load} with a ${source}: address.`;
  }
  return `The sandbox blocked ${load} that the App has not declared: ${source}`;
}

export class AppProblems {
  element = create("div", { role: "status" });
  /** @type {Set<string>} */
  #shown = new Set();

  /** @param {Record<string, unknown>} report */
  add(report) {
    const text = describe(report);
    if (this.#shown.has(text) || this.#shown.size > MAX_PROBLEMS) {
      return;
    }
    this.#shown.add(text);
    const isLast = this.#shown.size > MAX_PROBLEMS;
    const more = "There is more. The browser's console has all of it.";
    const level = "error" in report ? "error" : "info";
    this.element.append(isLast ? notice("info", more) : notice(level, text));
  }
}
