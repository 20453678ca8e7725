// Builds elements. Strings only ever become text nodes or attribute values, never markup.
/** @import { Finding } from './types.js' */
import { Failure } from "./api.js";

/** @typedef {Node | string | false | null | undefined} Child */

const TOAST_MS = 5000;
let toastTimer = 0;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string | boolean | undefined>} [attributes] @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "string" || value)
      element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

/** @template {Element} E @param {E} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(
    ...children.filter(
      (child) => child !== false && child !== null && child !== undefined,
    ),
  );
  return element;
}

/** @template {HTMLElement} E @param {string} id @param {new () => E} kind @returns {E} */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind))
    throw new TypeError(`The page has no #${id}.`);
  return element;
}

/** A sentence with its `commands` set as code. @param {string} text */
export function prose(text) {
  return text
    .split("`")
    .map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/** @param {Finding} finding */
export function findingItem({ level, message, hint }) {
  return h(
    "li",
    { class: level },
    h("strong", {}, `${level}: `),
    message,
    hint && h("span", { class: "hint" }, ...prose(hint)),
  );
}

/** @param {'good' | 'error' | 'warning' | 'info'} level @param {string} text */
export function notice(level, text) {
  return h("p", { class: `notice ${level}` }, text);
}

/** @param {unknown} error @param {string} [lead] */
export function failureNotice(error, lead = "") {
  const { message, hint, issues } =
    error instanceof Failure ? error : new Failure(String(error));
  const details = issues.map(
    (issue) =>
      `\n${issue.line ? `Line ${issue.line}: ` : ""}${issue.path === "<root>" ? "" : `${issue.path} `}${issue.message}`,
  );
  return h(
    "p",
    { class: "notice error" },
    lead + message + details.join(""),
    hint && h("span", { class: "hint" }, ...prose(hint)),
  );
}

/** @param {Element} content */
export function toast(content) {
  const box = fill(byId("toast", HTMLElement), content);
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => fill(box), TOAST_MS);
}

/**
 * Runs work for a control, which takes no second click meanwhile and keeps the focus. A failure goes to `report`.
 * @param {HTMLElement} control @param {() => Promise<unknown> | void} work @param {(failure: Element) => unknown} [report]
 */
export async function busy(control, work, report = toast) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    report(failureNotice(error));
  } finally {
    control.ariaBusy = null;
  }
}

/**
 * @param {string} label @param {() => Promise<unknown> | void} work
 * @param {{ name?: string, class?: string, report?: (failure: Element) => unknown }} [options]
 */
export function button(label, work, { name, class: style, report } = {}) {
  const control = h(
    "button",
    { type: "button", class: style, "aria-label": name },
    label,
  );
  control.addEventListener("click", () => busy(control, work, report));
  return control;
}

/** A modal dialog that is removed once it is closed. @param {string} title @param {Child[]} children */
export function dialog(title, ...children) {
  const close = button(
    "Close",
    () =>
      void (
        box.dispatchEvent(new Event("cancel", { cancelable: true })) &&
        box.close()
      ),
    { class: "quiet" },
  );
  /** @type {HTMLDialogElement} */
  const box = h(
    "dialog",
    { "aria-label": title },
    h("div", { class: "bar" }, h("h2", {}, title), close),
    ...children,
  );
  box.addEventListener("close", () => box.remove());
  document.body.append(box);
  box.showModal();
  return box;
}

/** Tells the page that the registry has changed. */
export function announceChange() {
  dispatchEvent(new Event("registry-changed"));
}
