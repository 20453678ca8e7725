// The screen "Activity": the recorded tool calls.
/** @import { Activity, ActivityRecord } from "./screen-types.js" */
/** @import { State } from "./types.js" */
import { byId, create, setChildren } from "./dom.js";
import { badge, showItems, showOptions } from "./lists.js";
import { poll, refreshNow } from "./poll.js";
import { counted, timeElement } from "./wording.js";

const MS_IN_HOUR = 60 * 60 * 1000;

const serverSelect = byId("activity-server", HTMLSelectElement);
const hoursSelect = byId("activity-hours", HTMLSelectElement);

/**
 * @param {ActivityRecord} record
 * @returns {HTMLElement}
 */
function outcomeBadge({ outcome, approval, decidedBy }) {
  if (approval) {
    const decider = decidedBy ? ` (${decidedBy})` : "";
    return badge(approval + decider, "warning");
  }
  return badge(outcome, outcome === "ok" ? "good" : "error");
}

/**
 * @param {ActivityRecord} record
 * @returns {HTMLTableRowElement}
 */
function recordRow(record) {
  const duration = record.approval ? "" : `${record.durationMs} ms`;
  return create(
    "tr",
    {},
    create("td", { class: "faint" }, timeElement(record.time)),
    create("td", {}, record.client),
    create("td", {}, record.server ?? "–"),
    create("td", { class: "mono" }, record.tool),
    create("td", { class: "faint" }, duration),
    create("td", {}, outcomeBadge(record)),
  );
}

/** @param {Activity} activity */
function showActivity({ records, total }) {
  showItems(byId("activity-rows", HTMLElement), records, recordRow);
  byId("activity-table", HTMLElement).hidden = total === 0;
  byId("activity-empty", HTMLElement).hidden = total > 0;
  const part = records.length < total ? `The latest ${records.length} of ` : "";
  const count = part + counted(total, "record");
  setChildren(byId("activity-count", HTMLElement), count);
}

/** @returns {object} */
function readFilter() {
  const hours = Number(hoursSelect.value);
  return {
    server: serverSelect.value || undefined,
    sinceMs: hours > 0 ? Date.now() - hours * MS_IN_HOUR : undefined,
  };
}

/** @param {State} state */
function offerServers({ servers }) {
  const names = servers.map((server) => server.name);
  showOptions(serverSelect, names);
}

for (const select of [serverSelect, hoursSelect]) {
  select.addEventListener("change", () => refreshNow("activity"));
}
poll("state", offerServers);
poll("activity", showActivity, { screen: "activity", body: readFilter });
