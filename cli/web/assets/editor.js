// The editor of the `mcp` section. The user's text is never replaced without their word.
/** @import { Issue, Section } from './types.js' */
import { Failure, api } from "./api.js";
import {
  announceChange,
  busy,
  button,
  byId,
  failureNotice,
  fill,
  h,
  notice,
} from "./dom.js";

const CHECK_AFTER_MS = 350;

const editor = byId("editor", HTMLTextAreaElement);
const gutter = byId("gutter", HTMLElement);
const status = byId("editor-status", HTMLElement);
const revert = byId("revert", HTMLButtonElement);
/** @type {Section} */
let loaded = { text: "", revision: "" };
let checkTimer = 0;
let isSaving = false;

export const isEditing = () => editor.value !== loaded.text;

/** @param {Section} section */
function show(section) {
  loaded = section;
  editor.value = section.text;
  fill(status);
  showIssues([]);
}

/** @param {number} line */
function selectLine(line) {
  const lines = editor.value.split("\n");
  const start = lines
    .slice(0, line - 1)
    .reduce((length, text) => length + text.length + 1, 0);
  editor.focus();
  editor.setSelectionRange(start, start + (lines[line - 1] ?? "").length);
  editor.scrollTop =
    (line - 4) * parseFloat(getComputedStyle(editor).lineHeight);
}

/** @param {Issue[]} issues */
function showIssues(issues) {
  const marked = new Set(issues.map(({ line }) => line));
  fill(
    gutter,
    editor.value
      .split("\n")
      .map((_, index) => `${marked.has(index + 1) ? "● " : ""}${index + 1}\n`)
      .join(""),
  );
  gutter.scrollTop = editor.scrollTop;
  editor.ariaInvalid = String(issues.length > 0);
  revert.hidden = !isEditing();
  const item = (/** @type {Issue} */ { line = 1, path, message }) =>
    h(
      "li",
      { class: "error" },
      button(`Line ${line}`, () => selectLine(line), { class: "link" }),
      ` ${path === "<root>" ? "" : `${path} `}${message}`,
    );
  fill(byId("editor-issues", HTMLElement), ...issues.slice(0, 20).map(item));
}

async function check() {
  const text = editor.value;
  const issues = await api("section/check", {
    text,
    revision: loaded.revision,
  }).then(
    () => [],
    (error) => error.issues ?? [],
  );
  if (text === editor.value) showIssues(issues);
}

/** Loads the section if it has changed, unless the user is editing it. @param {string} [revision] */
export async function followRevision(revision) {
  if (
    isSaving ||
    (loaded.revision && (revision ?? loaded.revision) === loaded.revision)
  )
    return;
  if (isEditing()) {
    if (!status.hasChildNodes())
      fill(
        status,
        notice(
          "warning",
          "The servers were changed elsewhere. Your text is kept, and cannot be saved over that change.",
        ),
      );
    return;
  }
  /** @type {Section} */
  const section = await api("section");
  if (!isEditing() && !isSaving && section.revision !== loaded.revision)
    show(section);
}

/** @param {boolean} publishes */
async function save(publishes) {
  const text = editor.value;
  fill(status);
  isSaving = true;
  try {
    /** @type {Section} */
    const saved = await api("section", { text, revision: loaded.revision });
    if (editor.value === text) show(saved);
    loaded = saved;
  } catch (error) {
    if (
      !(error instanceof Failure) ||
      !error.issues.length ||
      error.issues.some(({ file }) => file)
    )
      throw error;
    showIssues(error.issues);
    throw new Failure(error.message);
  } finally {
    isSaving = false;
  }
  announceChange();
  fill(
    status,
    notice(
      publishes ? "info" : "good",
      publishes ? "Saved. Asking the Gateway…" : "Saved.",
    ),
  );
  if (!publishes) return;
  const outcome = api("publish", {}).then(
    (/** @type {{ message: string }} */ { message }) =>
      notice("good", `Saved and published. ${message}`),
    (error) => failureNotice(error, "Saved, but not published. "),
  );
  fill(status, await outcome);
}

for (const id of ["save", "publish"]) {
  const control = byId(id, HTMLButtonElement);
  control.addEventListener("click", () =>
    busy(
      control,
      () => save(id === "publish"),
      (failure) => fill(status, failure),
    ),
  );
}
revert.addEventListener("click", () =>
  busy(revert, () =>
    api("section")
      .then(show)
      .then(() => editor.focus()),
  ),
);
editor.addEventListener("scroll", () => (gutter.scrollTop = editor.scrollTop));
editor.addEventListener("input", () => {
  clearTimeout(checkTimer);
  checkTimer = window.setTimeout(check, CHECK_AFTER_MS);
});
addEventListener(
  "beforeunload",
  (event) => isEditing() && event.preventDefault(),
);
