// The dialog that edits a saved server in a form.
/** @import { FormEdit, OnConflict } from "../types.js" */
import { Failure, announceChange, api } from "../api.js";
import { button, buttonRow, openDialog, runAction } from "../controls.js";
import { create, setChildren } from "../dom.js";
import { failureNotice, notice } from "../notices.js";
import { ServerForm } from "./form.js";

const ABOUT_MASKS = "A masked value keeps the stored secret.";
const NOT_SAVED = "Your changes are not saved. Save them, or discard them.";

/**
 * @param {string} name
 * @param {(savedName: string, warnings: string[]) => void} onSaved
 */
export async function openEditDialog(name, onSaved) {
  /** @type {FormEdit} */
  const edit = await api("servers/form", { name });
  const fields = new ServerForm(edit.form);
  const status = create("div", { role: "status" });
  const saveButton = create("button", { class: "primary" }, "Save");

  /** @param {OnConflict} onConflict */
  async function save(onConflict) {
    const form = fields.values();
    try {
      /** @type {string[]} */
      const warnings = await api("servers/save-form", {
        ...edit,
        form,
        onConflict,
      });
      dialog.close();
      onSaved(form.name === name ? name : String(form.name).trim(), warnings);
      announceChange();
    } catch (error) {
      if (!(error instanceof Failure && error.isConflict)) {
        throw error;
      }
      const overwrite = button("Save my version", () => save("overwrite"), {
        errorArea: status,
      });
      setChildren(status, failureNotice(error), buttonRow(overwrite));
    }
  }

  const form = create(
    "form",
    {},
    create("p", { class: "faint" }, ABOUT_MASKS),
    fields.element,
    status,
    buttonRow(
      saveButton,
      button("Discard my changes", () => dialog.close()),
    ),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    runAction(saveButton, () => save("refuse"), status);
  });
  const dialog = openDialog(`Edit ${name}`, form);

  /** @param {Event} closing */
  function stayIfEdited(closing) {
    if (fields.isEdited()) {
      closing.preventDefault();
      setChildren(status, notice("warning", NOT_SAVED));
      saveButton.focus();
    }
  }

  dialog.addEventListener("cancel", stayIfEdited);
  // A browser lets only the first of two Escapes be refused as a `cancel`.
  dialog.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      stayIfEdited(event);
    }
  });
}
