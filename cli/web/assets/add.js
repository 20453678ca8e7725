// The form that adds a server.
import { Failure, api } from "./api.js";
import { announceChange, busy, byId, fill, notice, toast } from "./dom.js";

const box = byId("add", HTMLDialogElement);
const form = byId("add-form", HTMLFormElement);
const transport = byId("add-transport", HTMLSelectElement);
const status = byId("add-status", HTMLElement);
let attempt = new AbortController();

/** @param {string} id */
const input = (id) => byId(`add-${id}`, HTMLInputElement);
/** @param {string} id */
const lines = (id) =>
  byId(`add-${id}`, HTMLTextAreaElement)
    .value.split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** @param {string} id */
function pairs(id) {
  const entries = lines(id).map((line, index) => {
    const [, key, value] = /^([^=]+)=(.*)$/.exec(line) ?? [];
    if (!key)
      throw new Failure(
        `Line ${index + 1} of ${id} is not of the form KEY=VALUE.`,
      );
    return [key.trim(), value];
  });
  return entries.length ? Object.fromEntries(entries) : undefined;
}

function definition() {
  if (transport.value === "stdio")
    return {
      command: input("command").value.trim(),
      args: lines("args").length ? lines("args") : undefined,
      env: pairs("env"),
    };
  return {
    url: input("url").value.trim(),
    transport: transport.value,
    headers: pairs("headers"),
    auth: input("oauth").checked ? "oauth" : undefined,
  };
}

function showFields() {
  for (const [id, isShown] of Object.entries({
    stdio: transport.value === "stdio",
    http: transport.value !== "stdio",
  })) {
    Object.assign(byId(`add-${id}`, HTMLFieldSetElement), {
      hidden: !isShown,
      disabled: !isShown,
    });
  }
}

async function add() {
  const [name, probing] = [
    input("name").value,
    input("probe").checked ? "first" : "skip",
  ];
  attempt = new AbortController();
  fill(
    status,
    probing === "first" &&
      notice("info", "Starting it. A first download can take a while."),
  );
  /** @type {string[]} */
  const warnings = await api(
    "servers/add",
    { name, definition: definition(), probing },
    attempt.signal,
  );
  box.close();
  form.reset();
  toast(
    notice(
      warnings.length ? "warning" : "good",
      [`Added ${name}.`, ...warnings].join(" "),
    ),
  );
  announceChange();
}

byId("add-open", HTMLButtonElement).addEventListener("click", () => {
  fill(status);
  showFields();
  box.showModal();
});
byId("add-cancel", HTMLButtonElement).addEventListener("click", () =>
  box.close(),
);
box.addEventListener("close", () => attempt.abort());
transport.addEventListener("change", showFields);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  busy(byId("add-submit", HTMLButtonElement), add, (failure) =>
    fill(status, failure),
  );
});
