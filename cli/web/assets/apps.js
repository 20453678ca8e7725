// Lists the recent Apps, opens them again, and closes the views that have ended.
/** @import { Descriptor, Run, RunnableTool } from "./app-types.js" */
/** @import { State } from "./types.js" */
import { api } from "./api.js";
import { RunDialog } from "./calls/run-dialog.js";
import { button, buttonRow } from "./controls.js";
import { byId, create, setChildren } from "./dom.js";
import { notice } from "./notices.js";
import { poll } from "./poll.js";
import { openRunner } from "./runner.js";
import { closeEndedViews } from "./views.js";

const RECENT_VIEW_COUNT = 8;
const RESULT_GONE =
  "The result of this run is gone. Results stay in memory for ten minutes at most, and are never saved.";

/**
 * Shows an earlier run with its result, if that is still there.
 * @param {Descriptor} recorded
 */
async function reopenView({ server, tool, toolCallId }) {
  /** @type {Run | null} */
  const run = await api("views/reopen", { id: toolCallId });
  const errorArea = create("div", { role: "alert" });

  async function runAgain() {
    /** @type {RunnableTool} */
    const current = await api("calls/tool", { server, tool });
    await dialog.close();
    openRunner(server, current);
  }

  const dialog = new RunDialog(
    server,
    tool,
    !run && notice("info", RESULT_GONE),
    buttonRow(button("Run it again", runAgain, { errorArea })),
    errorArea,
  );
  if (run) {
    dialog.show(run);
  }
}

/**
 * @param {Descriptor} view
 * @returns {HTMLLIElement}
 */
function recentViewItem(view) {
  const label = `${view.server} · ${view.tool}`;
  const open = button(label, () => reopenView(view));
  return create("li", {}, open);
}

/** @param {Descriptor[]} views */
function showRecentViews(views) {
  byId("views", HTMLElement).hidden = views.length === 0;
  const list = byId("view-list", HTMLElement);
  const newestId = views.at(-1)?.toolCallId;
  // The buttons are rebuilt only for a new view, so that they keep the focus.
  if (list.dataset.newest !== newestId) {
    list.dataset.newest = newestId;
    const newestFirst = views.slice(-RECENT_VIEW_COUNT).reverse();
    setChildren(list, ...newestFirst.map(recentViewItem));
  }
}

/**
 * @param {State} state
 * @param {number} requestedAt
 */
function followState(state, requestedAt) {
  closeEndedViews(state.liveViews, requestedAt);
  showRecentViews(state.recordedViews);
}

poll("state", followState);
