// Asks routes of the API again and again, so that the page follows changes.
import { api } from "./api.js";
import { byId, setChildren } from "./dom.js";
import { currentScreen } from "./navigation.js";
import { failureNotice } from "./notices.js";

const POLL_INTERVAL_MS = 1500;

/**
 * @typedef {object} PollOptions
 * @property {string} [screen] The route is asked only while this screen shows.
 * @property {() => object} [body] Makes each request a POST with this body.
 * @property {() => Promise<void> | void} [onFailure]
 */

/**
 * @typedef {object} Listener
 * @property {(answer: any, requestedAt: number) => Promise<void> | void} show
 * @property {PollOptions} options
 */

class PolledRoute {
  /** @type {Listener[]} */
  listeners = [];
  /**
   * Why the last request failed, if it did.
   * @type {unknown}
   */
  failure;
  #path;
  /** The number of the newest request. Responses to older ones are dropped. */
  #newestRequest = 0;

  /** @param {string} path */
  constructor(path) {
    this.#path = path;
  }

  /** @returns {boolean} */
  isNeeded() {
    return this.listeners.some(
      ({ options }) => !options.screen || options.screen === currentScreen(),
    );
  }

  async refresh() {
    if (!this.isNeeded()) {
      return;
    }
    this.#newestRequest += 1;
    const request = this.#newestRequest;
    const requestedAt = performance.now();
    try {
      const answer = await api(this.#path, this.listeners[0].options.body?.());
      if (request !== this.#newestRequest) {
        return;
      }
      await Promise.all(
        this.listeners.map(({ show }) => show(answer, requestedAt)),
      );
      this.failure = undefined;
    } catch (error) {
      this.failure = error;
      await Promise.all(
        this.listeners.map(({ options }) => options.onFailure?.()),
      );
    }
    showFirstFailure();
  }

  /** Each route waits for itself alone, so a slow one holds up no other. */
  async keepRefreshing() {
    if (!document.hidden) {
      await this.refresh();
    }
    setTimeout(() => this.keepRefreshing(), POLL_INTERVAL_MS);
  }
}

/** @type {Map<string, PolledRoute>} */
const routes = new Map();

function showFirstFailure() {
  const area = byId("page-error", HTMLElement);
  const failed = [...routes.values()].find(
    (route) => route.failure && route.isNeeded(),
  );
  const notice = failed && failureNotice(failed.failure);
  // A screen reader would announce the same error again at every poll.
  if (area.textContent !== (notice?.textContent ?? "")) {
    setChildren(area, notice);
  }
}

/**
 * Calls `show` with every answer of a route. Listeners of one route share
 * its requests. Call this while the module loads.
 * @template T
 * @param {string} path
 * @param {(answer: T, requestedAt: number) => Promise<void> | void} show
 * @param {PollOptions} [options]
 */
export function poll(path, show, options = {}) {
  const route = routes.get(path) ?? new PolledRoute(path);
  routes.set(path, route);
  route.listeners.push({ show, options });
}

/**
 * Asks a route now, and drops the answers that are still on their way.
 * @param {string} path
 */
export function refreshNow(path) {
  routes.get(path)?.refresh();
}

function refreshAll() {
  for (const route of routes.values()) {
    route.refresh();
  }
}

export function startPolling() {
  addEventListener("registry-changed", refreshAll);
  addEventListener("hashchange", refreshAll);
  for (const route of routes.values()) {
    route.keepRefreshing();
  }
}
