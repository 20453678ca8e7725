// The dialog that adds a server.
import { Failure, announceChange, api } from "./api.js";
import { runAction } from "./controls.js";
import { byId, setChildren } from "./dom.js";
import { notice, toast } from "./notices.js";

const PROBING = "Starting it. A first download can take a while.";

const dialog = byId("add", HTMLDialogElement);
const form = byId("add-form", HTMLFormElement);
const transport = byId("add-transport", HTMLSelectElement);
const submitButton = byId("add-submit", HTMLButtonElement);
const status = byId("add-status", HTMLElement);

/** Cancels the request that is under way when the dialog closes. */
let request = new AbortController();

/**
 * @param {string} field
 * @returns {HTMLInputElement}
 */
function input(field) {
  return byId(`add-${field}`, HTMLInputElement);
}

/**
 * The lines of a text area, trimmed and without the empty ones.
 * @param {string} field
 * @returns {string[]}
 */
function readLines(field) {
  return byId(`add-${field}`, HTMLTextAreaElement)
    .value.split("\n")
    .map((line) => line.trim())
    .filter((line) => line !== "");
}

/**
 * The KEY=VALUE lines of a text area, or undefined if it has none.
 * @param {string} field
 * @returns {Record<string, string> | undefined}
 */
function readPairs(field) {
  const entries = readLines(field).map((line, index) => {
    const match = /^([^=]+)=(.*)$/.exec(line);
    if (!match) {
      throw new Failure(
        `Line ${index + 1} of ${field} is not of the form KEY=VALUE.`,
      );
    }
    const [, key, value] = match;
    return [key.trim(), value];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** @returns {object} */
function readDefinition() {
  if (transport.value === "stdio") {
    const args = readLines("args");
    return {
      command: input("command").value.trim(),
      args: args.length > 0 ? args : undefined,
      env: readPairs("env"),
    };
  }
  return {
    url: input("url").value.trim(),
    transport: transport.value,
    headers: readPairs("headers"),
    auth: input("oauth").checked ? "oauth" : undefined,
  };
}

function showFieldsForTransport() {
  const shownId = transport.value === "stdio" ? "add-stdio" : "add-http";
  for (const id of ["add-stdio", "add-http"]) {
    const fieldset = byId(id, HTMLFieldSetElement);
    fieldset.hidden = id !== shownId;
    // A required field would block the form if it were only hidden.
    fieldset.disabled = id !== shownId;
  }
}

async function addServer() {
  const name = input("name").value;
  const probesFirst = input("probe").checked;
  request = new AbortController();
  setChildren(status, probesFirst && notice("info", PROBING));
  const body = {
    name,
    definition: readDefinition(),
    probing: probesFirst ? "first" : "skip",
  };
  /** @type {string[]} */
  const warnings = await api("servers/add", body, request.signal);
  dialog.close();
  form.reset();
  const level = warnings.length > 0 ? "warning" : "good";
  toast(notice(level, [`Added ${name}.`, ...warnings].join(" ")));
  announceChange();
}

byId("add-open", HTMLButtonElement).addEventListener("click", () => {
  setChildren(status);
  showFieldsForTransport();
  dialog.showModal();
});
byId("add-cancel", HTMLButtonElement).addEventListener("click", () => {
  dialog.close();
});
dialog.addEventListener("close", () => request.abort());
transport.addEventListener("change", showFieldsForTransport);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  runAction(submitButton, addServer, status);
});
