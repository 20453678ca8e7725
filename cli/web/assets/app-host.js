// The host's side of MCP Apps, for one view. This page only forwards an App's
// requests: the process that serves it decides which ones reach the server.
/** @import { AppMessage, View } from "./app-types.js" */
import { AppProblems } from "./app-problems.js";
import { create, externalLink, setChildren } from "./dom.js";
import { notice } from "./notices.js";

/**
 * Sends an App's request on to its server, and resolves with the result.
 * @callback Forward
 * @param {string} method
 * @param {object} params
 * @param {AbortSignal} signal
 * @returns {Promise<unknown>}
 */

const PROTOCOL_VERSION = "2026-01-26";
const SERVER_ERROR = -32000;
const TEARDOWN_REQUEST_ID = "teardown";
const TEARDOWN_TIMEOUT_MS = 1000;
const SANDBOX_TIMEOUT_MS = 10_000;
const MAX_PENDING_REQUESTS = 8;
const MAX_HEIGHT_PX = 1600;
const MAX_LINK_TEXT_LENGTH = 200;

export class AppHost {
  element = create("div", { class: "app" });
  #frame;
  #linkArea = create("div");
  #problems = new AppProblems();
  #sandboxStatus = create("div", { role: "status" });
  #sandboxTimer;
  #view;
  #sandboxOrigin;
  #forward;
  /** Aborted when the view closes, which removes its event listeners. */
  #lifetime = new AbortController();
  /**
   * The App's forwarded requests that have no response yet, by id.
   * @type {Map<unknown, AbortController>}
   */
  #pendingRequests = new Map();
  /** @type {(() => void) | undefined} */
  #onTeardownResponse;

  /**
   * @param {View} view
   * @param {string} sandboxOrigin
   * @param {Forward} forward
   */
  constructor(view, sandboxOrigin, forward) {
    if (sandboxOrigin === location.origin) {
      throw new Error("The sandbox must have an origin of its own.");
    }
    this.#view = view;
    this.#sandboxOrigin = sandboxOrigin;
    this.#forward = forward;
    const csp = encodeURIComponent(JSON.stringify(view.csp));
    this.#frame = create("iframe", {
      src: `${sandboxOrigin}/sandbox?csp=${csp}`,
      title: `The App of ${view.descriptor.tool}`,
      sandbox: "allow-scripts allow-same-origin allow-forms",
      referrerpolicy: "no-referrer",
    });
    setChildren(
      this.element,
      this.#sandboxStatus,
      this.#frame,
      this.#problems.element,
      this.#linkArea,
    );
    // A browser does not say when a frame fails to load.
    this.#sandboxTimer = setTimeout(() => {
      const text = `The sandbox at ${sandboxOrigin} has not answered. Check that this device can reach it.`;
      setChildren(this.#sandboxStatus, notice("warning", text));
    }, SANDBOX_TIMEOUT_MS);

    const { signal } = this.#lifetime;
    addEventListener("message", (event) => this.#onMessage(event), { signal });
    addEventListener("pagehide", () => this.close(), { signal });
  }

  /** Gives the App up to a second to clean up, and then closes the view. */
  async tearDown() {
    if (this.#lifetime.signal.aborted) {
      return;
    }
    this.#post({
      id: TEARDOWN_REQUEST_ID,
      method: "ui/resource-teardown",
      params: {},
    });
    await new Promise((resolve) => {
      this.#onTeardownResponse = () => resolve(undefined);
      setTimeout(resolve, TEARDOWN_TIMEOUT_MS);
    });
    this.close("The App was closed.");
  }

  /**
   * Closes the view at once, and cancels its requests.
   * @param {string} [reason] The text to show in the App's place.
   */
  close(reason) {
    this.#lifetime.abort();
    clearTimeout(this.#sandboxTimer);
    for (const request of this.#pendingRequests.values()) {
      request.abort();
    }
    setChildren(this.element, reason && notice("info", reason));
  }

  /** @param {object} message */
  #post(message) {
    this.#frame.contentWindow?.postMessage(
      { jsonrpc: "2.0", ...message },
      this.#sandboxOrigin,
    );
  }

  /** @param {MessageEvent<AppMessage | null | undefined>} event */
  #onMessage({ source, origin, data }) {
    const isFromSandbox =
      source === this.#frame.contentWindow && origin === this.#sandboxOrigin;
    if (!isFromSandbox) {
      return;
    }
    const { id, method, params } = data ?? {};
    if (typeof method !== "string") {
      this.#onResponse(id);
    } else if (id === undefined) {
      this.#onNotification(method, params ?? {});
    } else {
      this.#onRequest(id, method, params ?? {});
    }
  }

  /** @param {unknown} id */
  #onResponse(id) {
    if (id === TEARDOWN_REQUEST_ID) {
      this.#onTeardownResponse?.();
    }
  }

  /**
   * @param {string} method
   * @param {Record<string, unknown>} params
   */
  #onNotification(method, params) {
    switch (method) {
      case "ui/notifications/sandbox-proxy-ready":
        clearTimeout(this.#sandboxTimer);
        setChildren(this.#sandboxStatus);
        this.#post({
          method: "ui/notifications/sandbox-resource-ready",
          params: { html: this.#view.html },
        });
        break;
      case "ui/notifications/initialized":
        this.#sendToolCall();
        break;
      case "ui/notifications/size-changed":
        this.#resize(Number(params.height));
        break;
      case "ui/notifications/request-teardown":
        this.tearDown();
        break;
      case "openclaw-mcp/problem":
        this.#problems.add(Object(params));
        break;
      case "notifications/cancelled":
        this.#pendingRequests.get(params.requestId)?.abort();
        break;
    }
  }

  /**
   * @param {unknown} id
   * @param {string} method
   * @param {Record<string, unknown>} params
   */
  async #onRequest(id, method, params) {
    try {
      const result = await this.#resultFor(id, method, params);
      this.#post({ id, result });
    } catch (error) {
      const message = error instanceof Error ? error.message : "It failed.";
      this.#post({ id, error: { code: SERVER_ERROR, message } });
    }
  }

  /**
   * @param {unknown} id
   * @param {string} method
   * @param {Record<string, unknown>} params
   * @returns {Promise<unknown>}
   */
  async #resultFor(id, method, params) {
    switch (method) {
      case "ui/initialize":
        return this.#initializeResult();
      case "ping":
        return {};
      case "ui/request-display-mode":
        return { mode: "inline" };
      case "ui/open-link":
        return this.#offerLink(String(params.url));
      default:
        return this.#forwardToServer(id, method, params);
    }
  }

  /**
   * @param {unknown} id
   * @param {string} method
   * @param {Record<string, unknown>} params
   * @returns {Promise<unknown>}
   */
  async #forwardToServer(id, method, params) {
    const pending = this.#pendingRequests;
    if (pending.size >= MAX_PENDING_REQUESTS || pending.has(id)) {
      throw new Error("Too many requests are under way.");
    }
    const request = new AbortController();
    pending.set(id, request);
    try {
      return await this.#forward(method, params, request.signal);
    } finally {
      pending.delete(id);
    }
  }

  /** Sends the call's arguments and result. */
  #sendToolCall() {
    this.#post({
      method: "ui/notifications/tool-input",
      params: { arguments: this.#view.arguments },
    });
    this.#post({
      method: "ui/notifications/tool-result",
      params: this.#view.result,
    });
  }

  /** @param {number} height */
  #resize(height) {
    if (height > 0) {
      this.#frame.style.height = `${Math.min(height, MAX_HEIGHT_PX)}px`;
    }
  }

  /** @returns {object} */
  #initializeResult() {
    const isDark = matchMedia("(prefers-color-scheme: dark)").matches;
    const serverCapabilities = this.#view.interactive
      ? { serverTools: {}, serverResources: {} }
      : {};
    return {
      protocolVersion: PROTOCOL_VERSION,
      hostInfo: { name: "openclaw-mcp", version: "1" },
      hostCapabilities: {
        openLinks: {},
        sandbox: { csp: this.#view.csp },
        ...serverCapabilities,
      },
      hostContext: {
        theme: isDark ? "dark" : "light",
        displayMode: "inline",
        availableDisplayModes: ["inline"],
        containerDimensions: { maxHeight: MAX_HEIGHT_PX },
        locale: navigator.language,
        platform: "web",
      },
    };
  }

  /**
   * Shows the link below the App, so that it opens only if the user clicks it.
   * @param {string} url
   * @returns {{ isError?: boolean }}
   */
  #offerLink(url) {
    if (!/^https?:\/\//i.test(url)) {
      return { isError: true };
    }
    const link = externalLink(url, url.slice(0, MAX_LINK_TEXT_LENGTH));
    const offer = notice("info", "The App offers a link: ");
    offer.append(link);
    setChildren(this.#linkArea, offer);
    return {};
  }
}
