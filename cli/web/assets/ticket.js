// The window that a link in a chat opens: one view, and nothing else.
/** @import { View } from './types.js' */
import { send } from "./api.js";
import { AppHost } from "./app-host.js";
import { byId, failureNotice, fill } from "./dom.js";

const LOAD_MS = 30_000;

// A page that comes back from the browser's cache has lost its connection, and its ticket may have expired.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
try {
  /** @type {{ view: View, pass: string, sandboxOrigin: string }} */
  const { view, pass, sandboxOrigin } = await send(
    location.pathname,
    {},
    AbortSignal.timeout(LOAD_MS),
  );
  const host = new AppHost(view, sandboxOrigin, (method, params, signal) =>
    send("/app-request", { id: pass, method, params }, signal),
  );
  fill(byId("window", HTMLElement), host.element);
} catch (error) {
  fill(byId("window", HTMLElement), failureNotice(error));
}
