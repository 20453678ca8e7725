// A dialog that shows a change before it is made, and its outcome afterwards.
/** @import { Child } from "./dom.js" */
import { announceChange } from "./api.js";
import { button, buttonRow, openDialog } from "./controls.js";
import { create, setChildren } from "./dom.js";
import { toast } from "./notices.js";

/**
 * @param {object} change
 * @param {string} change.title
 * @param {Child[]} change.content What the user should read first.
 * @param {string} change.label The text of the button that makes the change.
 * @param {() => Promise<Child[]>} change.apply Makes it, and gives the outcome.
 */
export function confirmChange({ title, content, label, apply }) {
  const outcomeArea = create("div", { role: "status" });

  async function applyAndShow() {
    setChildren(outcomeArea);
    try {
      setChildren(outcomeArea, ...(await apply()));
    } finally {
      // The user may have closed the dialog while the change was under way.
      if (!dialog.open) {
        toast(outcomeArea);
      }
    }
    before.remove();
    actions.remove();
    dialog.querySelector("button")?.focus();
    announceChange();
  }

  const before = create("div", {}, ...content);
  const actions = buttonRow(
    button(label, applyAndShow, { class: "primary", errorArea: outcomeArea }),
  );
  const dialog = openDialog(title, before, outcomeArea, actions);
  dialog.classList.add("wide");
}
