// The editor of the `mcp` section. It replaces the user's unsaved text only when
// they ask for that.
/** @import { Issue, OnConflict, Publication, Section } from "./types.js" */
import { Failure, announceChange, api } from "./api.js";
import { button, buttonRow, runAction } from "./controls.js";
import { byId, create, setChildren } from "./dom.js";
import { describeIssue, failureNotice, notice } from "./notices.js";

/** How long after the last keystroke the text is checked. */
const CHECK_DELAY_MS = 350;
const MAX_ISSUES_SHOWN = 20;
const LINES_ABOVE_SELECTION = 3;
const CHANGED_ELSEWHERE =
  "The servers were changed elsewhere. " +
  "Your text is kept, and saving it keeps that change too.";

const editor = byId("editor", HTMLTextAreaElement);
const gutter = byId("gutter", HTMLElement);
const issueList = byId("editor-issues", HTMLElement);
const status = byId("editor-status", HTMLElement);
const saveButton = byId("save", HTMLButtonElement);
const publishButton = byId("publish", HTMLButtonElement);
const discardButton = byId("revert", HTMLButtonElement);

/**
 * The section as it was last loaded or saved.
 * @type {Section}
 */
let loaded = { text: "", revision: "" };
let checkTimer = 0;
let isSaving = false;

/** @returns {boolean} */
function hasUnsavedChanges() {
  return editor.value !== loaded.text;
}

/** @param {Section} section */
function showSection(section) {
  loaded = section;
  editor.value = section.text;
  setChildren(status);
  showIssues([]);
}

/** @param {number} lineNumber Counted from 1. */
function selectLine(lineNumber) {
  const lines = editor.value.split("\n");
  const index = lineNumber - 1;
  let start = 0;
  for (const line of lines.slice(0, index)) {
    start += line.length + "\n".length;
  }
  const end = start + (lines[index] ?? "").length;
  editor.focus();
  editor.setSelectionRange(start, end);
  const lineHeight = parseFloat(getComputedStyle(editor).lineHeight);
  editor.scrollTop = (index - LINES_ABOVE_SELECTION) * lineHeight;
}

/**
 * Numbers the lines, and marks those that have an issue.
 * @param {Issue[]} issues
 */
function showLineNumbers(issues) {
  const linesWithIssues = new Set(issues.map((issue) => issue.line));
  const lineCount = editor.value.split("\n").length;
  let text = "";
  for (let line = 1; line <= lineCount; line += 1) {
    const mark = linesWithIssues.has(line) ? "● " : "";
    text += `${mark}${line}\n`;
  }
  setChildren(gutter, text);
  gutter.scrollTop = editor.scrollTop;
}

/**
 * @param {Issue} issue
 * @returns {HTMLLIElement}
 */
function issueItem(issue) {
  const line = issue.line ?? 1;
  const link = button(`Line ${line}`, () => selectLine(line), {
    class: "link",
  });
  return create("li", { class: "error" }, link, ` ${describeIssue(issue)}`);
}

/** @param {Issue[]} issues */
function showIssues(issues) {
  showLineNumbers(issues);
  editor.ariaInvalid = String(issues.length > 0);
  discardButton.hidden = !hasUnsavedChanges();
  setChildren(issueList, ...issues.slice(0, MAX_ISSUES_SHOWN).map(issueItem));
}

/**
 * The faults in the text that an error reports, if any.
 * @param {unknown} error
 * @returns {Issue[]}
 */
function issuesOf(error) {
  return error instanceof Failure ? error.issues : [];
}

async function checkText() {
  const text = editor.value;
  /** @type {Issue[]} */
  let issues = [];
  try {
    await api("editor/check", { loaded: loaded.text, text });
  } catch (error) {
    issues = issuesOf(error);
  }
  // If the user has typed since, another check is on its way.
  if (text === editor.value) {
    showIssues(issues);
  }
}

/**
 * Loads the section if it has changed, unless the user has unsaved changes.
 * Without a revision, it loads the section only if none is loaded yet.
 * @param {string} [revision] The config's current revision.
 */
export async function followRevision(revision = loaded.revision) {
  const isCurrent = loaded.revision !== "" && revision === loaded.revision;
  if (isSaving || isCurrent) {
    return;
  }
  if (hasUnsavedChanges()) {
    if (!status.hasChildNodes()) {
      setChildren(status, notice("info", CHANGED_ELSEWHERE));
    }
    return;
  }
  /** @type {Section} */
  const section = await api("editor");
  // The user may have begun to type or save while the request was under way.
  const isUntouched = !hasUnsavedChanges() && !isSaving;
  if (isUntouched && section.revision !== loaded.revision) {
    showSection(section);
  }
}

/**
 * Saves the text, and shows the section as it is then.
 * @param {OnConflict} onConflict
 * @returns {Promise<HTMLElement[]>} A notice for each warning.
 */
async function writeSection(onConflict) {
  const edit = { loaded: loaded.text, text: editor.value, onConflict };
  setChildren(status);
  isSaving = true;
  // The saved section takes the place of the text, so more typing would be lost.
  editor.readOnly = true;
  try {
    /** @type {string[]} */
    const warnings = await api("editor", edit);
    showSection(await api("editor"));
    announceChange();
    return warnings.map((warning) => notice("warning", warning));
  } catch (error) {
    const issues = issuesOf(error);
    const areInThisText = issues.every((issue) => !issue.file);
    if (error instanceof Failure && issues.length > 0 && areInThisText) {
      // The list below the editor shows the issues, so the notice omits them.
      showIssues(issues);
      throw new Failure(error.message);
    }
    throw error;
  } finally {
    isSaving = false;
    editor.readOnly = false;
  }
}

/** @param {OnConflict} onConflict */
async function save(onConflict) {
  const warnings = await writeSection(onConflict);
  setChildren(status, notice("good", "Saved."), ...warnings);
}

/** @returns {Promise<HTMLElement[]>} What the Gateway did, as notices. */
async function publish() {
  try {
    /** @type {Publication} */
    const { message, warnings } = await api("publish", {});
    if (warnings.length > 0) {
      const lines = [`Saved. ${message}`, ...warnings];
      return [notice("warning", lines.join("\n"))];
    }
    return [notice("good", `Saved and published. ${message}`)];
  } catch (error) {
    return [failureNotice(error, "Saved, but not published. ")];
  }
}

/** @param {OnConflict} onConflict */
async function saveAndPublish(onConflict) {
  const warnings = await writeSection(onConflict);
  setChildren(
    status,
    notice("info", "Saved. Asking the Gateway…"),
    ...warnings,
  );
  setChildren(status, ...(await publish()), ...warnings);
}

/**
 * Saves. If that would undo someone else's change, it offers to do so anyway.
 * @param {(onConflict: OnConflict) => Promise<void>} saveWith
 */
async function saveOrOfferOverwrite(saveWith) {
  try {
    await saveWith("refuse");
  } catch (error) {
    if (!(error instanceof Failure && error.isConflict)) {
      throw error;
    }
    const overwrite = button("Save my version", () => saveWith("overwrite"), {
      errorArea: status,
    });
    setChildren(status, failureNotice(error), buttonRow(overwrite));
    discardButton.hidden = false;
  }
}

async function discardChanges() {
  showSection(await api("editor"));
  editor.focus();
}

saveButton.addEventListener("click", () => {
  runAction(saveButton, () => saveOrOfferOverwrite(save), status);
});
publishButton.addEventListener("click", () => {
  runAction(publishButton, () => saveOrOfferOverwrite(saveAndPublish), status);
});
discardButton.addEventListener("click", () => {
  runAction(discardButton, discardChanges);
});
editor.addEventListener("scroll", () => {
  gutter.scrollTop = editor.scrollTop;
});
editor.addEventListener("input", () => {
  clearTimeout(checkTimer);
  checkTimer = window.setTimeout(checkText, CHECK_DELAY_MS);
});
addEventListener("beforeunload", (event) => {
  if (hasUnsavedChanges()) {
    event.preventDefault();
  }
});
