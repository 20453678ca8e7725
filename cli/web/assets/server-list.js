// The list of servers, with its search field and its "Show more" button.
/** @import { Server } from "./types.js" */
import { api } from "./api.js";
import { byId, setChildren } from "./dom.js";
import { notice, toast } from "./notices.js";
import { ServerRow } from "./server-row.js";
import { openEditDialog } from "./servers/edit.js";

const FIRST_PAGE_SIZE = 50;
const NEXT_PAGE_SIZE = 200;
const NO_MATCH = "No server matches that search.";
const NO_SERVERS =
  "No servers yet. Add one, paste another client's config, or search the index.";

const list = byId("servers", HTMLUListElement);
const searchField = byId("search", HTMLInputElement);
const emptyMessage = byId("empty", HTMLElement);
const moreButton = byId("more", HTMLButtonElement);

/**
 * The rows by server name. They are reused, so that what is open or focused in
 * a row survives a change.
 * @type {Map<string, ServerRow>}
 */
const rows = new Map();
/**
 * Undefined until the registry has been fetched.
 * @type {Server[] | undefined}
 */
let servers;
/** @type {Map<string, string>} */
let loginFailures = new Map();
let rowLimit = FIRST_PAGE_SIZE;
/**
 * What is to be done with the row of a server that was just saved, by its name.
 * @type {Map<string, (row: ServerRow) => void>}
 */
const waitingForRows = new Map();
/**
 * The servers that were just saved. They show whatever the search and the limit.
 * @type {Set<string>}
 */
const justSaved = new Set();
/** The number of the newest request for token costs. */
let newestCostRequest = 0;

/**
 * Calls `act` with the server's row, as soon as the list has it.
 * @param {string} name
 * @param {(row: ServerRow) => void} act
 */
export function whenRowShows(name, act) {
  justSaved.add(name);
  waitingForRows.set(name, act);
  render();
}

/**
 * @param {string} name
 * @param {string[]} warnings
 */
function reportSaved(name, warnings) {
  toast(notice("good", `Saved ${name}.`));
  whenRowShows(name, (row) => row.showWarnings(warnings));
}

/** Asks only for the rows that show, since each may have to be read from disk. */
async function showTokenCosts() {
  newestCostRequest += 1;
  const request = newestCostRequest;
  const shown = [...rows].filter(([, row]) => row.element.isConnected);
  const names = shown.map(([name]) => name);
  try {
    /** @type {Record<string, number>} */
    const answer = await api("servers/token-costs", { names });
    if (request === newestCostRequest) {
      const costs = new Map(Object.entries(answer));
      for (const [name, row] of shown) {
        row.showTokenCost(costs.get(name));
      }
    }
  } catch {
    // The poll of the registry fails too, and shows why.
  }
}

/**
 * @param {Server} server
 * @returns {boolean}
 */
function matchesSearch({ name, launch, transport, groups }) {
  const text = [name, launch ?? "", transport ?? "", ...groups].join("\n");
  return text.toLowerCase().includes(searchField.value.trim().toLowerCase());
}

/**
 * @param {Server} server
 * @returns {Element}
 */
function updatedRow(server) {
  const edit = () => openEditDialog(server.name, reportSaved);
  const row = rows.get(server.name) ?? new ServerRow(server.name, edit);
  rows.set(server.name, row);
  row.update(server, loginFailures.get(server.name));
  return row.element;
}

/**
 * Makes these the list's items. An item that is in its place is not moved,
 * since moving it would take the focus away.
 * @param {Element[]} items
 */
function arrangeItems(items) {
  for (const item of [...list.children]) {
    if (!items.includes(item)) {
      item.remove();
    }
  }
  for (const [index, item] of items.entries()) {
    const current = list.children.item(index);
    if (current !== item) {
      list.insertBefore(item, current);
    }
  }
}

function render() {
  if (!servers) {
    return;
  }
  const matches = servers.filter(
    (server) => matchesSearch(server) || justSaved.has(server.name),
  );
  const shown = matches.filter(
    (server, index) => index < rowLimit || justSaved.has(server.name),
  );
  arrangeItems(shown.map(updatedRow));
  for (const [name, act] of waitingForRows) {
    const row = rows.get(name);
    if (row) {
      waitingForRows.delete(name);
      act(row);
    }
  }
  showTokenCosts();

  const reason = servers.length > 0 ? NO_MATCH : NO_SERVERS;
  setChildren(emptyMessage, reason);
  emptyMessage.hidden = matches.length > 0;

  const remaining = matches.length - shown.length;
  setChildren(moreButton, `Show more (${remaining} left)`);
  moreButton.hidden = remaining === 0;
}

/**
 * @param {Server[]} currentServers
 * @param {Record<string, string>} currentLoginFailures
 */
export function showServers(currentServers, currentLoginFailures) {
  servers = currentServers;
  loginFailures = new Map(Object.entries(currentLoginFailures));
  const names = new Set(servers.map((server) => server.name));
  for (const name of rows.keys()) {
    if (!names.has(name)) {
      rows.delete(name);
    }
  }
  render();
}

searchField.addEventListener("input", () => {
  rowLimit = FIRST_PAGE_SIZE;
  justSaved.clear();
  render();
});
moreButton.addEventListener("click", () => {
  rowLimit += NEXT_PAGE_SIZE;
  render();
});
addEventListener("server-probed", showTokenCosts);
