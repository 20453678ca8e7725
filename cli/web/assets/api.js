// Requests to the process that serves this page.
/** @import { Issue } from "./types.js" */

const STORAGE_KEY = "openclaw-mcp-key";

/** Moves the session's key from the URL's fragment into local storage. */
export function storeSessionKey() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (key) {
    localStorage.setItem(STORAGE_KEY, key);
    history.replaceState(null, "", location.pathname);
  }
}

/** An error that is worded for the user. */
export class Failure extends Error {
  /**
   * @param {string} message
   * @param {string} [hint] What to do next.
   * @param {Issue[]} [issues] The faults in the config, if those are the cause.
   */
  constructor(message, hint, issues = []) {
    super(message);
    this.hint = hint;
    this.issues = issues;
    /** Whether someone else's change is the cause. */
    this.isConflict = false;
  }
}

/**
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<Response>}
 */
async function fetchOrExplain(path, options) {
  try {
    return await fetch(path, options);
  } catch {
    if (options.signal?.aborted) {
      throw new Failure("Cancelled.");
    }
    throw new Failure(
      "openclaw-mcp does not answer.",
      "If it has ended, run `openclaw-mcp ui` again and open its new URL.",
    );
  }
}

/**
 * Sends a POST if there is a body, and a GET if there is none.
 * @template T
 * @param {string} path
 * @param {object} [body]
 * @param {AbortSignal} [signal]
 * @param {Record<string, string>} [headers]
 * @returns {Promise<T>}
 */
export async function send(path, body, signal, headers) {
  const response = await fetchOrExplain(path, {
    method: body ? "POST" : "GET",
    headers: { "content-type": "application/json", ...headers },
    body: body ? JSON.stringify(body) : undefined,
    signal,
  });
  if (!response.headers.get("content-type")?.includes("json")) {
    throw new Failure(await response.text());
  }
  const answer = await response.json();
  if (!response.ok) {
    const { message, hint, kind } = answer.error;
    const failure = new Failure(message, hint, answer.issues);
    failure.isConflict = kind === "conflict";
    throw failure;
  }
  return answer;
}

/** @returns {Record<string, string>} */
function sessionHeaders() {
  return { "x-openclaw-key": localStorage.getItem(STORAGE_KEY) ?? "" };
}

/**
 * Posts to a route under /api/, and leaves its response unread.
 * @param {string} path
 * @param {object} body
 * @param {AbortSignal} signal
 * @returns {Promise<Response>}
 */
export function apiResponse(path, body, signal) {
  return fetchOrExplain(`/api/${path}`, {
    method: "POST",
    headers: { "content-type": "application/json", ...sessionHeaders() },
    body: JSON.stringify(body),
    signal,
  });
}

/**
 * Calls a route under /api/ with the session's key.
 * @template T
 * @param {string} path
 * @param {object} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export function api(path, body, signal) {
  return send(`/api/${path}`, body, signal, sessionHeaders());
}

/** Tells the settings page to fetch the registry again. */
export function announceChange() {
  dispatchEvent(new Event("registry-changed"));
}
