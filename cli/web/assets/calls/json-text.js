// Lays out JSON text without parsing it, so that every digit and key stays.

/** A string, a punctuation mark, or a number or keyword. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{},:]|[^\s"[\]{},:]+/g;
const MAX_INDENTED_DEPTH = 32;

/**
 * @param {string} json
 * @returns {string}
 */
export function indentJson(json) {
  let text = "";
  let depth = 0;
  let previous = "";
  for (const [token] of json.matchAll(TOKEN)) {
    const followsOpening = previous === "{" || previous === "[";
    const isClosing = token === "}" || token === "]";
    if (followsOpening) {
      depth += 1;
    }
    if (isClosing) {
      depth -= 1;
    }
    const isEmptyPair = followsOpening && isClosing;
    if (!isEmptyPair && (followsOpening || isClosing || previous === ",")) {
      text += `\n${"  ".repeat(Math.min(depth, MAX_INDENTED_DEPTH))}`;
    }
    text += token === ":" ? ": " : token;
    previous = token;
  }
  return text;
}
