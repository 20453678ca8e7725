// The dialog that chooses what a client gets.
/** @import { RememberedFile } from "./screen-types.js" */
import { api } from "./api.js";
import { buttonRow, openDialog, runAction } from "./controls.js";
import { create } from "./dom.js";
import { checkbox, fieldGroup, helpText, labelled } from "./fields.js";
import { groupNames } from "./groups.js";
import { clientName, previewSync } from "./sync-preview.js";

const ABOUT_PROXY =
  "The client gets one entry, which follows your changes by itself and keeps " +
  "logins, tool filters and guards.";
const ABOUT_GROUPS = "With none ticked, the client gets all servers.";

/**
 * @param {object} dialog
 * @param {string} dialog.title
 * @param {HTMLElement[]} dialog.fields The fields that choose the file.
 * @param {() => object} dialog.readFile Gives the options that name the file.
 * @param {{ viaProxy: boolean, groups: string[] }} dialog.choice
 */
function openChoice({ title, fields, readFile, choice }) {
  const viaProxy = checkbox(choice.viaProxy);
  // A group that has lost its last server stays, or the choice would widen unseen.
  const groups = [...new Set([...groupNames(), ...choice.groups])].map(
    (name) => ({ name, box: checkbox(choice.groups.includes(name)) }),
  );

  function preview() {
    const options = {
      ...readFile(),
      viaProxy: viaProxy.checked,
      groups: groups.filter(({ box }) => box.checked).map(({ name }) => name),
    };
    errorArea.replaceChildren();
    return previewSync({
      title: "Review the changes",
      label: "Sync",
      sync: (mode) => api("clients/sync", { ...options, mode }),
      onWritten: () => dialog.close(),
    });
  }

  const groupFields = groups.map(({ name, box }) => labelled(name, box));
  const errorArea = create("div", { role: "status" });
  const submit = create("button", { class: "primary" }, "Show the changes");
  const form = create(
    "form",
    {},
    ...fields,
    labelled("Go through the proxy", viaProxy),
    helpText(ABOUT_PROXY),
    groups.length > 0 &&
      fieldGroup("Only these groups", helpText(ABOUT_GROUPS), ...groupFields),
    errorArea,
    buttonRow(submit),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    runAction(submit, preview, errorArea);
  });
  const dialog = openDialog(title, form);
}

/** @param {string[]} clients */
export function openAddClient(clients) {
  const options = clients.map((client) =>
    create("option", { value: client }, clientName(client)),
  );
  const client = create("select", {}, ...options);
  const project = create("input", { class: "mono", autocapitalize: "off" });
  openChoice({
    title: "Add a client",
    fields: [
      labelled("Client", client),
      labelled("Only for the project in this folder (optional)", project),
    ],
    readFile: () => ({
      clients: [client.value],
      project: project.value.trim() || undefined,
    }),
    choice: { viaProxy: true, groups: [] },
  });
}

/** @param {RememberedFile} remembered */
export function openChangeClient(remembered) {
  const { file, project, agent, reveal } = remembered;
  openChoice({
    title: `What ${clientName(file.client)} gets`,
    fields: [create("p", { class: "faint mono" }, file.path)],
    readFile: () => ({
      clients: [file.client],
      file: file.path,
      project,
      agent,
      reveal,
    }),
    choice: remembered,
  });
}
