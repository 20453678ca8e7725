// Runs a tool from a form, and follows the call until it ends.
/** @import { CallStatus, Run, RunnableTool } from "./app-types.js" */
/** @import { Field } from "./calls/fields.js" */
import { announceChange } from "./api.js";
import { argumentField, valuesOf } from "./calls/fields.js";
import { liveCall } from "./calls/live-call.js";
import { ProgressBar } from "./calls/progress.js";
import { QuestionList } from "./calls/questions.js";
import { RunDialog } from "./calls/run-dialog.js";
import { actionForm } from "./calls/submitting.js";
import { button, buttonRow } from "./controls.js";
import { create, setChildren } from "./dom.js";
import { notice } from "./notices.js";

const CANCELLED = "Cancelled. What the tool had done by then is not undone.";

/**
 * The fields of each tool that was opened. They outlive their dialog, so that
 * closing it loses no text.
 * @type {Map<string, Field>}
 */
const keptFields = new Map();

/**
 * @param {string} server
 * @param {RunnableTool} tool
 * @returns {Field[]}
 */
function fieldsOf(server, tool) {
  return tool.parameters.map((parameter) => {
    const key = JSON.stringify([server, tool.name, parameter]);
    const field = keptFields.get(key) ?? argumentField(parameter);
    keptFields.set(key, field);
    return field;
  });
}

class Runner {
  #server;
  #tool;
  #fields;
  #dialog;
  #runButton = create("button", { class: "primary" }, "Run");
  #cancelButton = button("Cancel", () => this.#call?.abort());
  #statusArea = create("div", { role: "status" });
  #questionArea = create("div");
  /**
   * Cancels the call that is under way, if one is.
   * @type {AbortController | undefined}
   */
  #call;
  /** Whether a field has changed since the last run. */
  #hasNewInput = false;

  /**
   * @param {string} server
   * @param {RunnableTool} tool
   */
  constructor(server, tool) {
    this.#server = server;
    this.#tool = tool.name;
    this.#fields = fieldsOf(server, tool);
    this.#cancelButton.hidden = true;
    const form = actionForm(
      {
        submitButton: this.#runButton,
        action: () => this.#run(),
        errorArea: this.#statusArea,
      },
      create("p", { class: "faint message" }, tool.description),
      ...this.#fields.map((field) => field.element),
      buttonRow(this.#runButton, this.#cancelButton),
    );
    const areas = [form, this.#statusArea, this.#questionArea];
    this.#dialog = new RunDialog(server, tool.name, ...areas);
    this.#watchDialog(this.#dialog.element);
  }

  /** @param {HTMLDialogElement} dialog */
  #watchDialog(dialog) {
    const lifetime = new AbortController();
    for (const field of this.#fields) {
      field.element.oninput = () => {
        this.#hasNewInput = true;
      };
    }
    addEventListener(
      "beforeunload",
      (event) => {
        if (this.#hasNewInput || this.#call) {
          event.preventDefault();
        }
      },
      { signal: lifetime.signal },
    );
    dialog.addEventListener("close", () => {
      lifetime.abort();
      this.#call?.abort();
    });
  }

  async #run() {
    const form = valuesOf(this.#fields);
    const call = new AbortController();
    this.#call = call;
    this.#hasNewInput = false;
    this.#cancelButton.hidden = false;
    try {
      const run = await this.#followCall(form, call.signal);
      this.#dialog.show(run);
      const done = create("p", { class: "faint" }, "The tool has answered.");
      setChildren(this.#statusArea, done);
    } catch (error) {
      if (!call.signal.aborted) {
        throw error;
      }
      setChildren(this.#statusArea, notice("info", CANCELLED));
    } finally {
      this.#call = undefined;
      if (document.activeElement === this.#cancelButton) {
        this.#runButton.focus();
      }
      this.#cancelButton.hidden = true;
      announceChange();
    }
  }

  /**
   * @param {object} form
   * @param {AbortSignal} signal
   * @returns {Promise<Run>}
   */
  async #followCall(form, signal) {
    const progressBar = new ProgressBar();
    const questions = new QuestionList(this.#questionArea, this.#server);

    /** @param {CallStatus} status */
    function showStatus(status) {
      if (status.progress) {
        progressBar.show(status.progress);
      }
      questions.show(status.questions);
    }

    setChildren(this.#statusArea, progressBar.element);
    await this.#dialog.clear();
    const body = { server: this.#server, tool: this.#tool, form };
    try {
      return await liveCall("calls/run", body, signal, showStatus);
    } finally {
      questions.show([]);
    }
  }
}

/**
 * @param {string} server
 * @param {RunnableTool} tool
 */
export function openRunner(server, tool) {
  new Runner(server, tool);
}
