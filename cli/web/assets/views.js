// The views of Apps that are open on the settings page.
/** @import { Descriptor, View } from "./app-types.js" */
import { api } from "./api.js";
import { AppHost } from "./app-host.js";
import { openDialog } from "./controls.js";
import { notice } from "./notices.js";

const VIEW_ENDED =
  "This view has ended: its ten minutes are over, or Apps were turned off.";

/**
 * The open views, by id.
 * @type {Map<string, { host: AppHost, openedAt: number }>}
 */
const openViews = new Map();

/**
 * Closes each view that is missing from the list of live ones.
 * @param {string[]} liveViews
 * @param {number} requestedAt When the list was requested. It cannot include a
 *   view that was opened later.
 */
export function closeEndedViews(liveViews, requestedAt) {
  for (const [id, { host, openedAt }] of openViews) {
    if (openedAt <= requestedAt && !liveViews.includes(id)) {
      host.close(VIEW_ENDED);
      openViews.delete(id);
    }
  }
}

/**
 * @param {View} view
 * @param {string} sandboxOrigin
 * @returns {AppHost}
 */
export function hostView(view, sandboxOrigin) {
  const host = new AppHost(view, sandboxOrigin, (method, params, signal) =>
    api("views/request", { id: view.id, method, params }, signal),
  );
  openViews.set(view.id, { host, openedAt: performance.now() });
  return host;
}

/**
 * Widens a dialog for an App, and lets the App clean up before the dialog closes.
 * @param {HTMLDialogElement} dialog
 * @param {() => AppHost | undefined} currentHost
 */
export function prepareDialogForApp(dialog, currentHost) {
  dialog.classList.add("wide");
  dialog.addEventListener("close", () => currentHost()?.close());
  dialog.addEventListener("cancel", async (event) => {
    event.preventDefault();
    await currentHost()?.tearDown();
    dialog.close();
  });
}

/**
 * Shows a recorded view again, read-only.
 * @param {Descriptor} recorded
 */
export async function reopenView({ server, tool, toolCallId }) {
  /** @type {{ view: View, sandboxOrigin: string }} */
  const rebuilt = await api("views/rebuild", { id: toolCallId });
  const host = hostView(rebuilt.view, rebuilt.sandboxOrigin);
  const dialog = openDialog(
    `${server} · ${tool}`,
    notice("info", "Read-only. Run the tool again to use it."),
    host.element,
  );
  prepareDialogForApp(dialog, () => host);
}
