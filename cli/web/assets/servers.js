// The screens "Servers" and "Config", which follow the registry.
/** @import { Server, State } from "./types.js" */
import "./add.js";
import { byId, setChildren } from "./dom.js";
import { followRevision } from "./editor.js";
import { findingItem } from "./notices.js";
import { poll } from "./poll.js";
import { showServers } from "./server-list.js";

/** The state that the page shows, as JSON. */
let shownState = "";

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
}

/** @param {State} state */
async function followState(state) {
  showState(state);
  await followRevision(state.revision);
}

/** The editor may still load, and then the user can mend the config in it. */
async function loadEditorAnyway() {
  try {
    await followRevision();
  } catch {
    // The page shows an error already.
  }
}

poll("state", followState, { onFailure: loadEditorAnyway });
