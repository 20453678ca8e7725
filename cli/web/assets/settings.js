// The settings page: keeps what is shown in step with the registry.
/** @import { Server, State } from './types.js' */
import "./add.js";
import { api, takeKey } from "./api.js";
import {
  button,
  byId,
  failureNotice,
  fill,
  findingItem,
  h,
  prose,
} from "./dom.js";
import { followRevision, isEditing } from "./editor.js";
import { Row } from "./rows.js";
import { closeEndedViews, reopen } from "./run.js";

const POLL_MS = 1500;
const PAGE_SIZE = 50;

const list = byId("servers", HTMLUListElement);
const search = byId("search", HTMLInputElement);
const more = byId("more", HTMLButtonElement);
/** Rows are kept, so that what is open or focused in one survives a change. @type {Map<string, Row>} */
const rows = new Map();
/** @type {State | undefined} */
let state;
let shown = PAGE_SIZE;
let latestRequest = 0;
/** The page's security policy names the sandbox as it was when the page was loaded. @type {string | undefined} */
let framedSandbox;

/** @param {Server} server */
function matches({ name, launch, transport }) {
  return `${name}\n${launch ?? ""}\n${transport ?? ""}`
    .toLowerCase()
    .includes(search.value.trim().toLowerCase());
}

function renderRows() {
  if (!state) return;
  const { servers, loginFailures } = state;
  const found = servers.filter(matches);
  const elements = found.slice(0, shown).map((server) => {
    const row = rows.get(server.name) ?? new Row(server.name);
    rows.set(server.name, row);
    return row.show(
      server,
      Object.hasOwn(loginFailures, server.name)
        ? loginFailures[server.name]
        : undefined,
    );
  });
  for (const old of [...list.children])
    if (!elements.some((element) => element === old)) old.remove();
  elements.forEach(
    (element, index) =>
      list.children[index] === element ||
      list.insertBefore(element, list.children[index] ?? null),
  );

  const nothing = servers.length
    ? "No server matches that search."
    : "No servers yet. Add one, or bring those of another client with `openclaw-mcp import`.";
  fill(byId("empty", HTMLElement), ...prose(nothing)).hidden = found.length > 0;
  fill(more, `Show more (${found.length - elements.length} left)`).hidden =
    found.length === elements.length;
}

/** @param {State} next */
function render(next) {
  const { servers, findings, recordedViews } = (state = next);
  const counts = {
    total: servers,
    enabled: servers.filter((s) => s.enabled),
    oauth: servers.filter((s) => s.auth),
    filtered: servers.filter((s) => s.toolFilter),
  };
  for (const [name, counted] of Object.entries(counts))
    fill(byId(`count-${name}`, HTMLElement), String(counted.length));
  fill(byId("path", HTMLElement), next.path);
  fill(
    byId("findings", HTMLElement),
    ...findings.filter(({ level }) => level !== "info").map(findingItem),
  );
  const names = new Set(servers.map(({ name }) => name));
  for (const name of rows.keys()) if (!names.has(name)) rows.delete(name);
  renderRows();
  byId("views", HTMLElement).hidden = recordedViews.length === 0;
  const views = byId("view-list", HTMLElement);
  if (views.dataset.last === recordedViews.at(-1)?.toolCallId) return;
  views.dataset.last = recordedViews.at(-1)?.toolCallId;
  fill(
    views,
    ...recordedViews
      .slice(-8)
      .reverse()
      .map((view) =>
        h(
          "li",
          {},
          button(`${view.server} · ${view.tool}`, () => reopen(view)),
        ),
      ),
  );
}

async function refresh() {
  const [request, asked] = [++latestRequest, performance.now()];
  try {
    /** @type {State} */
    const next = await api("state");
    if (request !== latestRequest) return;
    fill(byId("trouble", HTMLElement));
    closeEndedViews(next.liveViews, asked);
    framedSandbox ??= next.sandboxSources;
    if (
      next.sandboxSources !== framedSandbox &&
      next.sandboxSources !== "'none'" &&
      !isEditing()
    )
      location.reload();
    if (JSON.stringify(next) !== JSON.stringify(state)) render(next);
    await followRevision(next.revision);
  } catch (error) {
    const [box, failure] = [byId("trouble", HTMLElement), failureNotice(error)];
    if (box.textContent !== failure.textContent) fill(box, failure);
    await followRevision().catch(() => {});
  }
}

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, POLL_MS);
}

search.addEventListener("input", () => {
  shown = PAGE_SIZE;
  renderRows();
});
more.addEventListener("click", () => {
  shown += 4 * PAGE_SIZE;
  renderRows();
});
addEventListener("registry-changed", refresh);
takeKey();
poll();
