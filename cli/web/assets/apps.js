// Keeps the list of recent Apps, and the open ones, up to date.
/** @import { Descriptor } from "./app-types.js" */
/** @import { State } from "./types.js" */
import { button } from "./controls.js";
import { byId, create, setChildren } from "./dom.js";
import { poll } from "./poll.js";
import { reloadUnlessInUse } from "./reload.js";
import { closeEndedViews, reopenView } from "./views.js";

const RECENT_VIEW_COUNT = 8;

/**
 * The sandbox origins that this page's Content-Security-Policy lets it frame.
 * They were fixed when the page was loaded.
 * @type {string | undefined}
 */
let allowedSandboxSources;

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
 * Reloads the page if its policy forbids the sandbox that Apps now use.
 * @param {string} sandboxSources
 */
function reloadIfSandboxMoved(sandboxSources) {
  allowedSandboxSources ??= sandboxSources;
  const hasSandbox = sandboxSources !== "'none'";
  const hasMoved = sandboxSources !== allowedSandboxSources;
  if (hasSandbox && hasMoved) {
    reloadUnlessInUse();
  }
}

/**
 * @param {State} state
 * @param {number} requestedAt
 */
function followState(state, requestedAt) {
  closeEndedViews(state.liveViews, requestedAt);
  reloadIfSandboxMoved(state.sandboxSources);
  showRecentViews(state.recordedViews);
}

poll("state", followState);
