// The dialog that sets a server's guards.
/** @import { Guards, Sandbox, ServerGuards } from "./screen-types.js" */
import { api } from "./api.js";
import { confirmChange } from "./confirm.js";
import { create } from "./dom.js";
import { checkbox, fieldGroup, helpText, labelled } from "./fields.js";
import { outcomeNotices } from "./wording.js";

/**
 * The fields of one guard.
 * @typedef {object} Part
 * @property {HTMLFieldSetElement} element
 * @property {() => object} read Gives its share of the change.
 */

/**
 * @param {string[] | undefined} items
 * @param {string} placeholder
 * @returns {HTMLTextAreaElement}
 */
function listField(items, placeholder) {
  const attributes = { class: "mono", rows: "2", placeholder };
  return create("textarea", attributes, items?.join("\n"));
}

/**
 * @param {string} item
 * @returns {boolean}
 */
function isFilled(item) {
  return item.trim() !== "";
}

/**
 * @param {HTMLTextAreaElement} field
 * @returns {string[]}
 */
function readLines(field) {
  return field.value.split("\n").filter(isFilled);
}

/**
 * Commas separate patterns too, as on the command line. A saved one stays whole.
 * @param {HTMLTextAreaElement} field
 * @param {string[]} [saved]
 * @returns {string[]}
 */
function readPatterns(field, saved = []) {
  return readLines(field)
    .flatMap((line) => (saved.includes(line) ? [line] : line.split(",")))
    .filter(isFilled);
}

/**
 * @param {Guards} guards
 * @returns {Part}
 */
function askPart({ ask, askDestructive, askInChat }) {
  const patterns = listField(ask, "delete_*");
  const destructive = checkbox(askDestructive);
  const inChat = checkbox(askInChat);
  return {
    element: fieldGroup(
      "Ask",
      helpText("A call waits until you allow it, for up to two minutes."),
      labelled(
        "Ask before these tools, one name or * pattern a line",
        patterns,
      ),
      labelled("Ask before every tool that may be destructive", destructive),
      labelled("Ask in my chat too", inChat),
    ),
    read: () => ({
      ask: readPatterns(patterns, ask),
      askDestructive: destructive.checked,
      askInChat: inChat.checked,
    }),
  };
}

/**
 * @param {Guards} guards
 * @returns {Part}
 */
function pinPart({ pin }) {
  const isPinned = checkbox(pin !== undefined);
  return {
    element: fieldGroup(
      "Pin",
      helpText("Pinning connects to the server, and records its tools."),
      labelled("Block a tool that is new or has changed", isPinned),
    ),
    read: () => ({ pin: isPinned.checked }),
  };
}

/**
 * @param {Sandbox} [sandbox]
 * @returns {Part}
 */
function sandboxPart(sandbox) {
  const isConfined = checkbox(sandbox !== undefined);
  const readable = listField(sandbox?.allowRead, "~/docs");
  const writable = listField(sandbox?.allowWrite, "~/notes");
  const noNetwork = checkbox(sandbox?.noNetwork);
  const details = create(
    "div",
    { hidden: !isConfined.checked },
    labelled("It may read these paths, one a line", readable),
    labelled("It may write these paths, one a line", writable),
    labelled("Close the network to it", noNetwork),
  );
  isConfined.addEventListener("change", () => {
    details.hidden = !isConfined.checked;
  });

  function read() {
    if (!isConfined.checked) {
      return {};
    }
    return {
      sandbox: true,
      allowRead: readLines(readable),
      allowWrite: readLines(writable),
      noNetwork: noNetwork.checked,
    };
  }

  const element = fieldGroup(
    "Sandbox",
    helpText("The process sees the system's files and a private home."),
    labelled("Confine the server", isConfined),
    details,
  );
  return { element, read };
}

/** @param {ServerGuards} server */
export function openGuardForm({ name, transport, guards }) {
  const parts = [askPart(guards ?? {}), pinPart(guards ?? {})];
  if (transport === "stdio" || guards?.sandbox) {
    parts.push(sandboxPart(guards?.sandbox));
  }

  async function save() {
    const change = { clear: true };
    for (const part of parts) {
      Object.assign(change, part.read());
    }
    /** @type {{ warnings: string[] }} */
    const { warnings } = await api("guards", { name, seen: guards, change });
    return outcomeNotices("The guards have been saved.", warnings);
  }

  confirmChange({
    title: `Guards of ${name}`,
    content: parts.map((part) => part.element),
    label: "Save",
    apply: save,
  });
}
