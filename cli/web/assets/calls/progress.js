// Shows how far a call has come.
/** @import { Progress } from "../app-types.js" */
import { create } from "../dom.js";

const MAX_MESSAGE_LENGTH = 500;

export class ProgressBar {
  #bar = create("progress", { "aria-label": "Progress" });
  #text = create("p", { class: "faint" }, "Running…");
  element = create("div", { class: "progress" }, this.#bar, this.#text);

  /** @param {Progress} report */
  show({ progress, total, message }) {
    let text = String(progress);
    if (total !== undefined && total > 0) {
      this.#bar.max = total;
      this.#bar.value = progress;
      text += ` of ${total}`;
    } else {
      this.#bar.removeAttribute("value");
    }
    if (message) {
      text += ` · ${message.slice(0, MAX_MESSAGE_LENGTH)}`;
    }
    this.#text.textContent = text;
  }
}
