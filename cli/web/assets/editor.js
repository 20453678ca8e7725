// The editor of the `mcp` section. It replaces the user's unsaved text only when
// they ask for that.
/** @import { Issue, Section } from "./types.js" */
import { Failure, announceChange, api } from "./api.js";
import { button, runAction } from "./controls.js";
import { byId, create, setChildren } from "./dom.js";
import { describeIssue, failureNotice, notice } from "./notices.js";

/** How long after the last keystroke the text is checked. */
const CHECK_DELAY_MS = 350;
const MAX_ISSUES_SHOWN = 20;
const LINES_ABOVE_SELECTION = 3;
const CHANGED_ELSEWHERE =
  "The servers were changed elsewhere. " +
  "Your text is kept, and cannot be saved over that change.";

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
export function hasUnsavedChanges() {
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
    await api("section/check", { text, revision: loaded.revision });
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
      setChildren(status, notice("warning", CHANGED_ELSEWHERE));
    }
    return;
  }
  /** @type {Section} */
  const section = await api("section");
  // The user may have begun to type or save while the request was under way.
  const isUntouched = !hasUnsavedChanges() && !isSaving;
  if (isUntouched && section.revision !== loaded.revision) {
    showSection(section);
  }
}

async function writeSection() {
  const text = editor.value;
  setChildren(status);
  isSaving = true;
  try {
    /** @type {Section} */
    const saved = await api("section", { text, revision: loaded.revision });
    loaded = saved;
    if (editor.value === text) {
      showSection(saved);
    }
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
  }
  announceChange();
}

async function save() {
  await writeSection();
  setChildren(status, notice("good", "Saved."));
}

async function saveAndPublish() {
  await writeSection();
  setChildren(status, notice("info", "Saved. Asking the Gateway…"));
  try {
    /** @type {{ message: string }} */
    const { message } = await api("publish", {});
    setChildren(status, notice("good", `Saved and published. ${message}`));
  } catch (error) {
    setChildren(status, failureNotice(error, "Saved, but not published. "));
  }
}

async function discardChanges() {
  showSection(await api("section"));
  editor.focus();
}

saveButton.addEventListener("click", () => {
  runAction(saveButton, save, status);
});
publishButton.addEventListener("click", () => {
  runAction(publishButton, saveAndPublish, status);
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
