// Requests to the process that serves this page.
/** @import { Issue } from './types.js' */

const KEY = "openclaw-mcp-key";

/** Moves the key that came with the address into this origin's storage. */
export function takeKey() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (!key) return;
  localStorage.setItem(KEY, key);
  history.replaceState(null, "", location.pathname);
}

export class Failure extends Error {
  /** @param {string} message @param {string} [hint] @param {Issue[]} [issues] */
  constructor(message, hint, issues = []) {
    super(message);
    this.hint = hint;
    this.issues = issues;
  }
}

/**
 * A GET, or with a body a POST.
 * @template T
 * @param {string} path @param {object} [body] @param {AbortSignal} [signal] @param {Record<string, string>} [headers]
 * @returns {Promise<T>}
 */
export async function send(path, body, signal, headers) {
  const options = {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    signal,
    headers: { "content-type": "application/json", ...headers },
  };
  const response = await fetch(path, options).catch(() => {
    throw signal?.aborted
      ? new Failure("Cancelled.")
      : new Failure(
          "openclaw-mcp does not answer.",
          "If it has ended, run `openclaw-mcp ui` again and open its new URL.",
        );
  });
  if (!response.headers.get("content-type")?.includes("json"))
    throw new Failure(await response.text());
  const answer = await response.json();
  if (!response.ok)
    throw new Failure(answer.error.message, answer.error.hint, answer.issues);
  return answer;
}

/**
 * @template T
 * @param {string} path @param {object} [body] @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export function api(path, body, signal) {
  return send(`/api/${path}`, body, signal, {
    "x-openclaw-key": localStorage.getItem(KEY) ?? "",
  });
}
