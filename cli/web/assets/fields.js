// The labelled fields of a form that a script builds.
/** @import { Child } from "./dom.js" */
import { create } from "./dom.js";

/**
 * @param {boolean} [checked]
 * @returns {HTMLInputElement}
 */
export function checkbox(checked) {
  return create("input", { type: "checkbox", checked });
}

/**
 * A control with its label. A checkbox comes before the text, and others below.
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
