// A probed server's tools, each with a checkbox that edits the tool filter.
/** @import { Inspection, Tool } from "./types.js" */
import { announceChange, api } from "./api.js";
import { button, runAction } from "./controls.js";
import { create } from "./dom.js";
import { badge } from "./lists.js";
import { notice, toast } from "./notices.js";
import { openRunner } from "./runner.js";
import { counted } from "./wording.js";

/**
 * @typedef {object} ToolList
 * @property {HTMLElement} element
 * @property {() => Promise<void>} refreshCheckboxes Shows the current filter.
 */

const MAX_DESCRIPTION_LENGTH = 240;

/**
 * Settles when all queued requests have ended.
 * @type {Promise<unknown>}
 */
let queue = Promise.resolve();

/**
 * Runs a request after the earlier ones have ended. So an answer about the filter
 * is never older than the one before it.
 * @template T
 * @param {() => Promise<T>} request
 * @returns {Promise<T>}
 */
function enqueue(request) {
  const result = queue.then(request);
  queue = Promise.allSettled([result]);
  return result;
}

/**
 * @param {Tool} tool
 * @returns {HTMLElement | undefined}
 */
function appBadge({ appOnly, hasApp }) {
  if (appOnly) {
    return badge("for Apps only");
  }
  if (hasApp) {
    return badge("App");
  }
  return undefined;
}

/**
 * @param {Tool} tool
 * @returns {string}
 */
function shortDescription({ description }) {
  const [firstLine] = description.trim().split("\n");
  return firstLine.slice(0, MAX_DESCRIPTION_LENGTH);
}

class ToolItem {
  element;
  #server;
  #name;
  /** Whether the saved filter lets the tool through. */
  #allowed = false;
  #isSaving = false;
  #checkbox = create("input", { type: "checkbox" });
  #runButton;

  /**
   * @param {string} server
   * @param {Tool} tool
   */
  constructor(server, tool) {
    this.#server = server;
    this.#name = tool.name;
    this.#checkbox.addEventListener("change", () => {
      runAction(this.#checkbox, () => this.#saveCheckbox());
    });
    this.#runButton = button("Run", () => openRunner(server, tool), {
      class: "quiet",
      name: `Run ${tool.name}`,
    });
    this.#runButton.hidden = tool.appOnly;
    this.showAllowed(tool.allowed);

    const label = create(
      "label",
      { class: "check" },
      this.#checkbox,
      create("span", { class: "mono" }, tool.name),
      appBadge(tool),
    );
    const description = create("p", { class: "faint" }, shortDescription(tool));
    const text = create("div", {}, label, description);
    this.element = create("li", {}, text, this.#runButton);
  }

  /**
   * Shows the saved state, unless the user's own change is still being saved.
   * @param {boolean} allowed
   */
  showAllowed(allowed) {
    if (this.#isSaving) {
      return;
    }
    this.#allowed = allowed;
    this.#checkbox.checked = allowed;
    this.#runButton.disabled = !allowed;
  }

  async #saveCheckbox() {
    const enabled = this.#checkbox.checked;
    const body = { name: this.#server, tool: this.#name, enabled };
    this.#isSaving = true;
    try {
      /** @type {string[]} */
      const warnings = await enqueue(() => api("servers/offer-tool", body));
      this.#allowed = enabled;
      if (warnings.length > 0) {
        toast(notice("warning", warnings.join(" ")));
      }
    } finally {
      this.#isSaving = false;
      this.showAllowed(this.#allowed);
      announceChange();
    }
  }
}

/**
 * Connects to the server, and lists its tools.
 * @param {string} server
 * @param {AbortSignal} signal
 * @returns {Promise<ToolList>}
 */
export async function probeTools(server, signal) {
  /** @type {Inspection} */
  const { tools, warnings } = await api(
    "servers/probe",
    { name: server },
    signal,
  );
  const items = new Map(
    tools.map((tool) => [tool.name, new ToolItem(server, tool)]),
  );

  async function showCurrentFilter() {
    /** @type {Inspection} */
    const current = await api("servers/tools", { name: server });
    for (const tool of current.tools) {
      items.get(tool.name)?.showAllowed(tool.allowed);
    }
  }

  async function refreshCheckboxes() {
    try {
      await enqueue(showCurrentFilter);
    } catch {
      // The server no longer answers, so the checkboxes stay as they are.
    }
  }

  const count = counted(tools.length, "tool");
  const summary = `It answered, with ${count}. Agents get those that are ticked.`;
  const itemElements = Array.from(items.values(), (item) => item.element);
  const element = create(
    "div",
    {},
    notice("good", summary),
    ...warnings.map((warning) => notice("warning", warning)),
    create("ul", { class: "tools" }, ...itemElements),
  );
  return { element, refreshCheckboxes };
}
