// Shows a diff.
import { create } from "./dom.js";

/**
 * @param {string} line
 * @returns {HTMLElement}
 */
function lineElement(line) {
  if (line.startsWith("+")) {
    return create("ins", {}, line);
  }
  if (line.startsWith("-")) {
    return create("del", {}, line);
  }
  return create("span", {}, line);
}

/**
 * Long lines wrap and nothing scrolls, so no part of a change is out of sight.
 * @param {string[]} lines Each starts with `+`, `-` or another character.
 * @returns {HTMLElement}
 */
export function diffElement(lines) {
  const diff = create("pre", { class: "diff" });
  for (const line of lines) {
    diff.append(lineElement(line));
  }
  return diff;
}
