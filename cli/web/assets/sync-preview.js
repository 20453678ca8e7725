// Shows what a sync would do to a client's file, and then does it.
/** @import { Omission, SyncedEntry, SyncedFile } from "./screen-types.js" */
import { Failure } from "./api.js";
import { confirmChange } from "./confirm.js";
import { diffElement } from "./diff.js";
import { create } from "./dom.js";
import { notice } from "./notices.js";

/** @typedef {"dryRun" | "write"} Mode */

/** @type {Record<string, string>} */
const CLIENT_NAMES = {
  "claude-code": "Claude Code",
  "claude-desktop": "Claude Desktop",
  cline: "Cline",
  codex: "Codex",
  cursor: "Cursor",
  gemini: "Gemini CLI",
  opencode: "OpenCode",
  vscode: "VS Code",
  windsurf: "Windsurf",
  zed: "Zed",
};
const KEPT_LABELS = {
  keptChanged: "Kept, as you changed it",
  keptOwn: "Kept, as sync did not write it",
};
const OUTCOME_LABELS = {
  dryRun: { added: "To add", updated: "To update", removed: "To remove" },
  write: { added: "Added", updated: "Updated", removed: "Removed" },
};

/**
 * @param {string} client
 * @returns {string}
 */
export function clientName(client) {
  return CLIENT_NAMES[client] ?? client;
}

/**
 * One line for each outcome that an entry has, such as "To add: docs, memory".
 * @param {SyncedEntry[]} entries
 * @param {Mode} mode
 * @returns {HTMLElement[]}
 */
function outcomeLines(entries, mode) {
  const lines = [];
  const labels = { ...OUTCOME_LABELS[mode], ...KEPT_LABELS };
  for (const [outcome, label] of Object.entries(labels)) {
    const names = entries
      .filter((entry) => entry.outcome === outcome)
      .map((entry) => entry.name);
    if (names.length > 0) {
      const text = `${label}: ${names.join(", ")}`;
      lines.push(create("p", { class: "outcome" }, text));
    }
  }
  return lines;
}

/**
 * @param {Omission} omission
 * @returns {string}
 */
function describeOmission({ server, field, reason, hint }) {
  const what = field ? `goes without ${field}` : "is left out";
  return `"${server}" ${what}. ${reason} ${hint ?? ""}`;
}

/**
 * @param {SyncedEntry} entry
 * @returns {string}
 */
function describeConflict({ name }) {
  return (
    `"${name}" has other settings in that file than here. ` +
    "To get these, delete it there and sync again."
  );
}

/**
 * What becomes of a file's entries, and what the user should know.
 * @param {SyncedFile} file
 * @param {Mode} mode
 * @returns {HTMLElement[]}
 */
export function fileDetails(file, mode) {
  if (file.problem) {
    return [notice("error", file.problem)];
  }
  const warnings = [
    ...file.entries.filter((entry) => entry.conflicts).map(describeConflict),
    ...file.warnings,
    ...file.omissions.map(describeOmission),
  ];
  return [
    ...outcomeLines(file.entries, mode),
    ...warnings.map((warning) => notice("warning", warning)),
  ];
}

/**
 * @param {SyncedFile[]} files The answer to a sync of one client.
 * @returns {SyncedFile}
 */
function requireSuccess([file]) {
  if (file.problem) {
    throw new Failure(`It cannot be synced. ${file.problem}`);
  }
  return file;
}

/**
 * @param {object} action
 * @param {string} action.title
 * @param {string} action.label The text of the button that writes the file.
 * @param {(mode: Mode) => Promise<SyncedFile[]>} action.sync
 * @param {() => void} [action.onWritten]
 */
export async function previewSync({ title, label, sync, onWritten }) {
  const planned = requireSuccess(await sync("dryRun"));

  async function write() {
    const written = requireSuccess(await sync("write"));
    onWritten?.();
    return [notice("good", "Done."), ...fileDetails(written, "write")];
  }

  const diff = planned.diff
    ? diffElement(planned.diff.trimEnd().split("\n"))
    : notice("info", "Nothing in the file would change.");
  const path = create("p", { class: "faint mono" }, planned.path);
  confirmChange({
    title,
    content: [path, ...fileDetails(planned, "dryRun"), diff],
    label,
    apply: write,
  });
}
