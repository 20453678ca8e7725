// The screen "History": our changes to the config, each of which can be undone.
/** @import { Change, ValueDiff } from "./screen-types.js" */
import { api } from "./api.js";
import { confirmChange } from "./confirm.js";
import { button } from "./controls.js";
import { diffElement } from "./diff.js";
import { byId, create } from "./dom.js";
import { row, showItems } from "./lists.js";
import { poll } from "./poll.js";
import { outcomeNotices, timeElement } from "./wording.js";

/**
 * @param {Change} change
 * @returns {string}
 */
function titleOf({ summary }) {
  return summary.charAt(0).toUpperCase() + summary.slice(1);
}

/**
 * @param {ValueDiff} value
 * @returns {HTMLElement}
 */
function valueElement({ path, diff }) {
  const lines = diff.length > 0 ? diff : ["A masked value has changed."];
  const title = create("h3", { class: "mono" }, path);
  return create("div", { class: "change" }, title, diffElement(lines));
}

/** @param {Change} change */
async function reviewChange(change) {
  /** @type {ValueDiff[]} */
  const values = await api("history/diff", { id: change.id });

  async function undo() {
    /** @type {string[]} */
    const warnings = await api("history/undo", { id: change.id });
    return outcomeNotices("The change has been undone.", warnings);
  }

  const lead = "This is what the change did. Secrets are masked.";
  confirmChange({
    title: titleOf(change),
    content: [create("p", {}, lead), ...values.map(valueElement)],
    label: "Undo this change",
    apply: undo,
  });
}

/**
 * @param {Change} change
 * @returns {HTMLLIElement}
 */
function changeRow(change) {
  const review = button("Review or undo", () => reviewChange(change), {
    name: `Review or undo change ${change.id}`,
  });
  const when = timeElement(change.at);
  return row({
    title: titleOf(change),
    buttons: [review],
    details: [create("p", { class: "faint" }, `Change ${change.id} · `, when)],
  });
}

/** @param {Change[]} changes */
function showHistory(changes) {
  showItems(byId("history", HTMLElement), changes, changeRow);
}

poll("history", showHistory, { screen: "history" });
