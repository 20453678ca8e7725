// The host's side of MCP Apps (2026-01-26), for one view. What an App may ask of its server is decided by the process.
/** @import { AppMessage, View } from './types.js' */
import { fill, h, notice } from "./dom.js";

/** @typedef {(method: string, params: object, signal: AbortSignal) => Promise<unknown>} Forward */

const PROTOCOL_VERSION = "2026-01-26";
const TEARDOWN_ID = "teardown";
const TEARDOWN_MS = 1000;
const MAX_IN_FLIGHT = 8;
const TALLEST = 1600;

export class AppHost {
  element = h("div", { class: "app" });
  #frame;
  #view;
  #origin;
  #forward;
  #lifetime = new AbortController();
  /** @type {Map<unknown, AbortController>} */
  #inFlight = new Map();
  #links = h("div");
  #acknowledge = () => {};

  /** @param {View} view @param {string} sandboxOrigin @param {Forward} forward */
  constructor(view, sandboxOrigin, forward) {
    if (sandboxOrigin === location.origin)
      throw new Error("The sandbox must have an origin of its own.");
    this.#view = view;
    this.#origin = sandboxOrigin;
    this.#forward = forward;
    const src = `${sandboxOrigin}/sandbox?csp=${encodeURIComponent(JSON.stringify(view.csp))}`;
    this.#frame = h("iframe", {
      src,
      title: `The App of ${view.descriptor.tool}`,
      sandbox: "allow-scripts allow-same-origin allow-forms",
      referrerpolicy: "no-referrer",
    });
    fill(this.element, this.#frame, this.#links);
    const { signal } = this.#lifetime;
    addEventListener(
      "message",
      ({ source, origin, data }) =>
        source === this.#frame.contentWindow &&
        origin === sandboxOrigin &&
        this.#receive(data ?? {}),
      { signal },
    );
    addEventListener("pagehide", () => this.close(), { signal });
  }

  /** Lets the App clean up, for a second at most. */
  async tearDown() {
    if (this.#lifetime.signal.aborted) return;
    this.#post({ id: TEARDOWN_ID, method: "ui/resource-teardown", params: {} });
    await new Promise((resolve) =>
      setTimeout((this.#acknowledge = () => resolve(undefined)), TEARDOWN_MS),
    );
    this.close("The App was closed.");
  }

  /** Ends it at once, with its requests. @param {string} [reason] */
  close(reason) {
    this.#lifetime.abort();
    for (const request of this.#inFlight.values()) request.abort();
    fill(this.element, reason && notice("info", reason));
  }

  /** @param {object} message */
  #post(message) {
    this.#frame.contentWindow?.postMessage(
      { jsonrpc: "2.0", ...message },
      this.#origin,
    );
  }

  /** @param {AppMessage} message */
  async #receive({ id, method, params }) {
    if (typeof method !== "string")
      return id === TEARDOWN_ID && this.#acknowledge();
    if (id === undefined) return this.#notified(method, params ?? {});
    try {
      this.#post({ id, result: await this.#answer(id, method, params ?? {}) });
    } catch (error) {
      this.#post({
        id,
        error: {
          code: -32000,
          message: error instanceof Error ? error.message : "It failed.",
        },
      });
    }
  }

  /** @param {string} method @param {Record<string, unknown>} params */
  #notified(method, params) {
    const { html, arguments: input, result } = this.#view;
    if (method === "ui/notifications/sandbox-proxy-ready")
      this.#post({
        method: "ui/notifications/sandbox-resource-ready",
        params: { html },
      });
    if (method === "ui/notifications/initialized" && result) {
      this.#post({
        method: "ui/notifications/tool-input",
        params: { arguments: input },
      });
      this.#post({ method: "ui/notifications/tool-result", params: result });
    }
    if (method === "ui/notifications/size-changed" && Number(params.height) > 0)
      this.#frame.style.height = `${Math.min(Number(params.height), TALLEST)}px`;
    if (method === "ui/notifications/request-teardown") this.tearDown();
    if (method === "notifications/cancelled")
      this.#inFlight.get(params.requestId)?.abort();
  }

  /** @param {unknown} id @param {string} method @param {Record<string, unknown>} params */
  async #answer(id, method, params) {
    if (method === "ui/initialize") return this.#greeting();
    if (method === "ping") return {};
    if (method === "ui/request-display-mode") return { mode: "inline" };
    if (method === "ui/open-link") return this.#offerLink(String(params.url));
    if (this.#inFlight.size >= MAX_IN_FLIGHT || this.#inFlight.has(id))
      throw new Error("Too many requests are under way.");
    const request = new AbortController();
    this.#inFlight.set(id, request);
    return this.#forward(method, params, request.signal).finally(() =>
      this.#inFlight.delete(id),
    );
  }

  #greeting() {
    const theme = matchMedia("(prefers-color-scheme: dark)").matches
      ? "dark"
      : "light";
    return {
      protocolVersion: PROTOCOL_VERSION,
      hostInfo: { name: "openclaw-mcp", version: "1" },
      hostCapabilities: {
        openLinks: {},
        sandbox: { csp: this.#view.csp },
        ...(this.#view.interactive && { serverTools: {}, serverResources: {} }),
      },
      hostContext: {
        theme,
        displayMode: "inline",
        availableDisplayModes: ["inline"],
        containerDimensions: { maxHeight: TALLEST },
        locale: navigator.language,
        platform: "web",
      },
    };
  }

  /** A link opens only on the user's own click. @param {string} url */
  #offerLink(url) {
    if (!/^https?:\/\//i.test(url)) return { isError: true };
    fill(
      this.#links,
      h(
        "p",
        { class: "notice info" },
        "The App offers a link: ",
        h(
          "a",
          { href: url, target: "_blank", rel: "noopener noreferrer" },
          url.slice(0, 200),
        ),
      ),
    );
    return {};
  }
}
