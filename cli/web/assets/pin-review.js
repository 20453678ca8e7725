// The dialog that shows how a server differs from its pin, and accepts that.
/** @import { PinReview } from "./screen-types.js" */
import { api } from "./api.js";
import { confirmChange } from "./confirm.js";
import { openDialog } from "./controls.js";
import { diffElement } from "./diff.js";
import { create } from "./dom.js";
import { notice } from "./notices.js";
import { counted, outcomeNotices } from "./wording.js";

const ADVICE =
  "What is new or has changed stays blocked until you accept it. " +
  "A model follows what a tool's description says, so read each line.";

/**
 * @param {PinReview["changes"][number]} change
 * @returns {HTMLElement}
 */
function changeElement({ summary, diff }) {
  const title = create("h3", {}, summary);
  return create("div", { class: "change" }, title, diffElement(diff));
}

/** @param {string} name */
export async function reviewPin(name) {
  /** @type {PinReview} */
  const { changes, digest } = await api("guards/review", { name });
  const title = `Changes of ${name}`;
  if (changes.length === 0) {
    openDialog(title, notice("good", "It offers what was pinned."));
    return;
  }

  async function accept() {
    /** @type {number} */
    const count = await api("guards/accept", { name, digest });
    return outcomeNotices(`Accepted ${counted(count, "change")}.`);
  }

  confirmChange({
    title,
    content: [create("p", {}, ADVICE), ...changes.map(changeElement)],
    label: "Accept",
    apply: accept,
  });
}
