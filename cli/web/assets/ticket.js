// The page that a link in a chat opens. It shows one view of an App.
/** @import { View } from "./app-types.js" */
import { send } from "./api.js";
import { AppHost } from "./app-host.js";
import { byId, setChildren } from "./dom.js";
import { failureNotice } from "./notices.js";

const LOAD_TIMEOUT_MS = 30_000;

/**
 * Trades the ticket in the page's URL for its view, and hosts that view.
 * @returns {Promise<AppHost>}
 */
async function openView() {
  const timeout = AbortSignal.timeout(LOAD_TIMEOUT_MS);
  /** @type {{ view: View, pass: string, sandboxOrigin: string }} */
  const opened = await send(location.pathname, {}, timeout);
  return new AppHost(
    opened.view,
    opened.sandboxOrigin,
    (method, params, signal) =>
      send("/app-request", { id: opened.pass, method, params }, signal),
  );
}

// A page that comes back from the browser's cache has closed its App, and its
// ticket may have expired.
addEventListener("pageshow", (event) => {
  if (event.persisted) {
    location.reload();
  }
});

const main = byId("window", HTMLElement);
try {
  const host = await openView();
  setChildren(main, host.element);
} catch (error) {
  setChildren(main, failureNotice(error));
}
