// The labelled fields of a form that a script builds.
/** @import { Child } from "./dom.js" */
import { create } from "./dom.js";

/** Commands, paths and secrets are not prose. */
const AS_TYPED = {
  class: "mono",
  autocomplete: "off",
  autocapitalize: "off",
  spellcheck: "false",
};

/**
 * @param {Record<string, string | boolean>} [attributes]
 * @returns {HTMLInputElement}
 */
export function textInput(attributes = {}) {
  return create("input", { ...AS_TYPED, ...attributes });
}

/**
 * @param {Record<string, string | boolean>} [attributes]
 * @returns {HTMLTextAreaElement}
 */
export function textArea(attributes = {}) {
  return create("textarea", { ...AS_TYPED, rows: "3", ...attributes });
}

/**
 * @param {boolean} [checked]
 * @returns {HTMLInputElement}
 */
export function checkbox(checked) {
  return create("input", { type: "checkbox", checked });
}

/**
 * @param {[value: string, text: string][]} choices
 * @returns {HTMLSelectElement}
 */
export function select(choices) {
  const options = choices.map(([value, text]) =>
    create("option", { value }, text),
  );
  return create("select", {}, ...options);
}

/**
 * @param {string} text
 * @param {HTMLElement} control
 * @returns {HTMLLabelElement}
 */
export function labelled(text, control) {
  if (control.getAttribute("type") === "checkbox") {
    return create("label", { class: "check" }, control, text);
  }
  return create("label", {}, text, control);
}

/**
 * Fields that are folded away until the user asks for them.
 * @param {string} summary
 * @param {Child[]} children
 * @returns {HTMLDetailsElement}
 */
export function folded(summary, ...children) {
  const title = create("summary", {}, summary);
  return create("details", { class: "more-fields" }, title, ...children);
}

/**
 * Shows or hides a group. A required field would block its form if it were only
 * hidden, so the group is disabled too.
 * @param {HTMLFieldSetElement} fieldset
 * @param {boolean} isShown
 */
export function showFieldset(fieldset, isShown) {
  fieldset.hidden = !isShown;
  fieldset.disabled = !isShown;
}

/**
 * @param {string} legend
 * @param {Child[]} children
 * @returns {HTMLFieldSetElement}
 */
export function fieldGroup(legend, ...children) {
  const title = create("legend", {}, legend);
  return create("fieldset", { class: "field-group" }, title, ...children);
}

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
export function helpText(text) {
  return create("p", { class: "faint" }, text);
}
