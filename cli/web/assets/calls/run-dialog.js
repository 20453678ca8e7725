// The dialog that shows a run of a tool: its App, its result, and a way to send it.
/** @import { AppHost } from "../app-host.js" */
/** @import { Run } from "../app-types.js" */
/** @import { Child } from "../dom.js" */
import { viewProblemElement } from "../apps-switch.js";
import { openDialog } from "../controls.js";
import { create, setChildren } from "../dom.js";
import { sendViewPanel } from "../send-view.js";
import { resultElement } from "../tool-result.js";
import { hostView } from "../views.js";
import { ignoreRepeats } from "./submitting.js";

export class RunDialog {
  element;
  #server;
  #output = create("div");
  /** @type {AppHost | undefined} */
  #host;

  /**
   * Opens the dialog.
   * @param {string} server
   * @param {string} tool
   * @param {Child[]} children What stands above the run.
   */
  constructor(server, tool, ...children) {
    this.#server = server;
    this.element = openDialog(`${server} · ${tool}`, ...children, this.#output);
    this.element.classList.add("wide", "run");
    ignoreRepeats(this.element);
    this.element.addEventListener("close", () => this.#host?.close());
    this.element.addEventListener("cancel", (event) => {
      event.preventDefault();
      this.close();
    });
  }

  /** @param {Run} run */
  show(run) {
    const { view, viewProblem, sandboxOrigin, canLink } = run;
    if (view && sandboxOrigin) {
      this.#host = hostView(view, sandboxOrigin);
    }
    setChildren(
      this.#output,
      this.#host?.element,
      viewProblem && viewProblemElement(viewProblem),
      resultElement(this.#server, run),
      view && this.#host && sendViewPanel(view.descriptor, { canLink }),
    );
  }

  /** Removes the run, after its App has had time to clean up. */
  async clear() {
    await this.#host?.tearDown();
    this.#host = undefined;
    setChildren(this.#output);
  }

  async close() {
    await this.clear();
    this.element.close();
  }
}
