// The clients that are kept in step, on the screen "Clients".
/** @import { Clients, RememberedFile } from "./screen-types.js" */
import { api } from "./api.js";
import { button, runAction } from "./controls.js";
import { byId, create } from "./dom.js";
import { badge, row, showItems } from "./lists.js";
import { poll } from "./poll.js";
import { openAddClient, openChangeClient } from "./sync-form.js";
import { clientName, fileDetails, previewSync } from "./sync-preview.js";

/**
 * @param {RememberedFile} remembered
 * @returns {HTMLElement}
 */
function stateBadge({ file, hasDrift }) {
  if (file.problem) {
    return badge("Cannot be synced", "error");
  }
  return hasDrift ? badge("Out of step", "warning") : badge("In step", "good");
}

/**
 * @param {RememberedFile} remembered
 * @returns {string}
 */
function describeChoice({ groups, agent, viaProxy, reveal }) {
  const servers =
    groups.length > 0
      ? `the servers of ${groups.join(" and ")}`
      : "all servers";
  const parts = [
    `Gets ${servers}`,
    agent && `for the agent ${agent}`,
    viaProxy && "through the proxy",
    reveal && "with secrets written out",
  ];
  return `${parts.filter(Boolean).join(", ")}.`;
}

/**
 * @param {RememberedFile} remembered
 * @returns {HTMLLIElement}
 */
function clientRow(remembered) {
  const { client, path } = remembered.file;
  const name = clientName(client);

  /** @param {{ remove: boolean }} action */
  function preview({ remove }) {
    return previewSync({
      title: remove ? `Stop syncing ${name}` : `Sync ${name}`,
      label: remove ? "Stop syncing" : "Sync",
      sync: (mode) =>
        api("clients/sync-file", { client, path, options: { mode, remove } }),
    });
  }

  const sync = button("Sync", () => preview({ remove: false }), {
    name: `Sync ${name}`,
  });
  const change = button("Change", () => openChangeClient(remembered), {
    class: "quiet",
    name: `Change ${name}`,
  });
  const stop = button("Stop syncing", () => preview({ remove: true }), {
    class: "quiet",
    name: `Stop syncing ${name}`,
  });
  return row({
    title: name,
    badges: [stateBadge(remembered)],
    buttons: [sync, change, stop],
    details: [
      create("p", { class: "faint mono" }, path),
      create("p", { class: "faint" }, describeChoice(remembered)),
      ...fileDetails(remembered.file, "dryRun"),
    ],
  });
}

/** @param {Clients} clients */
function showClients({ files }) {
  showItems(byId("clients", HTMLElement), files, clientRow);
}

async function addClient() {
  /** @type {Clients} */
  const { known } = await api("clients");
  openAddClient(known);
}

const addButton = byId("client-add", HTMLButtonElement);
addButton.addEventListener("click", () => runAction(addButton, addClient));
poll("clients", showClients, { screen: "clients" });
