// The settings page. It polls the registry and shows its current state.
/** @import { Descriptor, Server, State } from "./types.js" */
import "./add.js";
import { api, storeSessionKey } from "./api.js";
import { button } from "./controls.js";
import { byId, create, setChildren } from "./dom.js";
import { followRevision, hasUnsavedChanges } from "./editor.js";
import { failureNotice, findingItem } from "./notices.js";
import { showServers } from "./server-list.js";
import { closeEndedViews, reopenView } from "./views.js";

const POLL_INTERVAL_MS = 1500;
const RECENT_VIEW_COUNT = 8;

const errorArea = byId("page-error", HTMLElement);

/** The state that the page shows, as JSON. */
let shownState = "";
/** The number of the newest request. Responses to older ones are dropped. */
let newestRequest = 0;
/**
 * The sandbox origins that this page's Content-Security-Policy lets it frame.
 * They were fixed when the page was loaded.
 * @type {string | undefined}
 */
let allowedSandboxSources;

/** @param {Server[]} servers */
function showCounts(servers) {
  const groups = {
    "count-total": servers,
    "count-enabled": servers.filter((server) => server.enabled),
    "count-oauth": servers.filter((server) => server.auth),
    "count-filtered": servers.filter((server) => server.toolFilter),
  };
  for (const [id, group] of Object.entries(groups)) {
    setChildren(byId(id, HTMLElement), String(group.length));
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

/** @param {State} state */
function showState(state) {
  const json = JSON.stringify(state);
  if (json === shownState) {
    return;
  }
  shownState = json;
  showCounts(state.servers);
  setChildren(byId("path", HTMLElement), state.path);
  const problems = state.findings.filter(({ level }) => level !== "info");
  setChildren(byId("findings", HTMLElement), ...problems.map(findingItem));
  showServers(state.servers, state.loginFailures);
  showRecentViews(state.recordedViews);
}

/**
 * Reloads the page if its policy forbids the sandbox that Apps now use.
 * @param {string} sandboxSources
 */
function reloadIfSandboxMoved(sandboxSources) {
  allowedSandboxSources ??= sandboxSources;
  const hasSandbox = sandboxSources !== "'none'";
  const hasMoved = sandboxSources !== allowedSandboxSources;
  if (hasSandbox && hasMoved && !hasUnsavedChanges()) {
    location.reload();
  }
}

/** @param {unknown} error */
async function showError(error) {
  const failure = failureNotice(error);
  // A screen reader would announce the same error again at every poll.
  if (errorArea.textContent !== failure.textContent) {
    setChildren(errorArea, failure);
  }
  try {
    // The editor may still load, and then the user can mend the config in it.
    await followRevision();
  } catch {
    // The page shows an error already.
  }
}

async function refresh() {
  newestRequest += 1;
  const request = newestRequest;
  const requestedAt = performance.now();
  try {
    /** @type {State} */
    const state = await api("state");
    if (request !== newestRequest) {
      return;
    }
    setChildren(errorArea);
    closeEndedViews(state.liveViews, requestedAt);
    reloadIfSandboxMoved(state.sandboxSources);
    showState(state);
    await followRevision(state.revision);
  } catch (error) {
    await showError(error);
  }
}

async function poll() {
  if (!document.hidden) {
    await refresh();
  }
  setTimeout(poll, POLL_INTERVAL_MS);
}

addEventListener("registry-changed", refresh);
storeSessionKey();
poll();
