// The dialog that adds servers. It keeps what was typed until they are added.
/** @import { Added, AddMethod } from "./types.js" */
import { announceChange, api } from "./api.js";
import { button, buttonRow, runAction } from "./controls.js";
import { byId, create, setChildren } from "./dom.js";
import { notice, toast } from "./notices.js";
import { whenRowShows } from "./server-list.js";
import { IndexMethod } from "./servers/add-index.js";
import { snippetMethod } from "./servers/add-snippet.js";
import { checkbox, labelled } from "./fields.js";
import { ServerForm } from "./servers/form.js";
import { counted } from "./wording.js";

const PROBING = "Starting it. A first download can take a while.";

/** @returns {AddMethod} */
function formMethod() {
  const form = new ServerForm();
  return {
    element: form.element,
    request: () => ({ path: "add/form", body: { form: form.values() } }),
  };
}

/**
 * @param {Added} server
 * @returns {string}
 */
function outcomeOf({ name, toolCount, needsLogin }) {
  if (toolCount !== null) {
    const count = counted(toolCount, "tool");
    return `Added ${name}, which answered with ${count}.`;
  }
  if (needsLogin) {
    return `Saved ${name}. It has not been tried, as it needs a login first.`;
  }
  return `Saved ${name}, without trying it.`;
}

/**
 * @param {Added[]} servers
 * @param {boolean} probes Whether the user asked to connect to them.
 */
function followUp(servers, probes) {
  toast(notice("good", servers.map(outcomeOf).join(" ")));
  // Logins share one callback port, so only one is begun unasked.
  const firstLogin = servers.find((server) => server.needsLogin);
  for (const server of servers) {
    whenRowShows(server.name, (row) => {
      row.showWarnings(server.warnings);
      if (probes && server.needsLogin) {
        row.probeAfterLogin();
      }
      if (probes && server === firstLogin) {
        row.logIn();
      }
    });
  }
  announceChange();
}

class AddDialog {
  element = create("dialog", { "aria-label": "Add a server" });
  #status = create("div", { role: "status" });
  #probeBox = checkbox();
  #methodButtons = create("div", {
    class: "actions methods",
    role: "group",
    "aria-label": "How to add it",
  });
  /** @type {Map<AddMethod, HTMLButtonElement>} */
  #buttons = new Map();
  #methodArea = create("div");
  /** @type {AddMethod} */
  #method = formMethod();
  /** Cancels the request that is under way when the dialog closes. */
  #request = new AbortController();
  #onAdded;

  /** @param {() => void} onAdded */
  constructor(onAdded) {
    this.#onAdded = onAdded;
    this.#probeBox.checked = true;
    this.#offer("Fill in a form", this.#method);
    this.#offer("Paste a snippet", snippetMethod());
    this.#offer("Search the index", new IndexMethod(this.#status));
    this.#choose(this.#method);

    const submitButton = create("button", { class: "primary" }, "Add");
    const form = create(
      "form",
      {},
      create("h2", {}, "Add a server"),
      this.#methodButtons,
      this.#methodArea,
      labelled("Connect first, and save only if it answers", this.#probeBox),
      this.#status,
      buttonRow(
        submitButton,
        button("Cancel", () => this.element.close()),
      ),
    );
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      runAction(submitButton, () => this.#add(), this.#status);
    });
    this.element.addEventListener("close", () => {
      this.#request.abort();
      // The event comes late, so the dialog may have been opened again.
      if (!this.element.open) {
        this.element.remove();
      }
    });
    setChildren(this.element, form);
  }

  open() {
    setChildren(this.#status);
    document.body.append(this.element);
    this.element.showModal();
  }

  /**
   * @param {string} label
   * @param {AddMethod} method
   */
  #offer(label, method) {
    const control = button(label, () => this.#choose(method));
    this.#methodButtons.append(control);
    this.#buttons.set(method, control);
  }

  /** @param {AddMethod} chosen */
  #choose(chosen) {
    this.#method = chosen;
    for (const [method, control] of this.#buttons) {
      control.ariaPressed = String(method === chosen);
    }
    setChildren(this.#methodArea, chosen.element);
    setChildren(this.#status);
  }

  async #add() {
    const { path, body } = this.#method.request();
    const probes = this.#probeBox.checked;
    const probing = probes ? "first" : "skip";
    this.#request = new AbortController();
    setChildren(this.#status, probes && notice("info", PROBING));
    /** @type {Added[]} */
    const added = await api(path, { ...body, probing }, this.#request.signal);
    this.element.close();
    this.#onAdded();
    followUp(added, probes);
  }
}

/**
 * The dialog with what was typed into it, until that has been added.
 * @type {AddDialog | undefined}
 */
let dialog;

byId("add-open", HTMLButtonElement).addEventListener("click", () => {
  dialog ??= new AddDialog(() => (dialog = undefined));
  dialog.open();
});
