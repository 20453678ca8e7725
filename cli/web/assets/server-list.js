// The list of servers, with its search field and its "Show more" button.
/** @import { Server } from "./types.js" */
import { byId, setChildren } from "./dom.js";
import { withInlineCode } from "./notices.js";
import { ServerRow } from "./server-row.js";

const FIRST_PAGE_SIZE = 50;
const NEXT_PAGE_SIZE = 200;
const NO_MATCH = "No server matches that search.";
const NO_SERVERS =
  "No servers yet. Add one, or bring those of another client with " +
  "`openclaw-mcp import`.";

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
 * @param {Server} server
 * @returns {boolean}
 */
function matchesSearch({ name, launch, transport }) {
  const text = [name, launch ?? "", transport ?? ""].join("\n");
  return text.toLowerCase().includes(searchField.value.trim().toLowerCase());
}

/**
 * @param {Server} server
 * @returns {Element}
 */
function updatedRow(server) {
  const row = rows.get(server.name) ?? new ServerRow(server.name);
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
  const matches = servers.filter(matchesSearch);
  const shown = matches.slice(0, rowLimit);
  arrangeItems(shown.map(updatedRow));

  const reason = servers.length > 0 ? NO_MATCH : NO_SERVERS;
  setChildren(emptyMessage, ...withInlineCode(reason));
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
  render();
});
moreButton.addEventListener("click", () => {
  rowLimit += NEXT_PAGE_SIZE;
  render();
});
