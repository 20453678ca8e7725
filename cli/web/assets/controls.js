// Buttons and dialogs.
/** @import { Child } from "./dom.js" */
import { create, setChildren } from "./dom.js";
import { failureNotice, toast } from "./notices.js";

/** @typedef {() => Promise<unknown> | void} Action */

/**
 * Runs a control's action, and ignores the control until the action has ended.
 * The control is marked busy and not disabled, so that it keeps the focus.
 * @param {HTMLElement} control
 * @param {Action} action
 * @param {Element} [errorArea] Where a failure is shown. The default is a toast.
 */
export async function runAction(control, action, errorArea) {
  if (control.ariaBusy) {
    return;
  }
  control.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    if (errorArea) {
      setChildren(errorArea, failureNotice(error));
    } else {
      toast(failureNotice(error));
    }
  } finally {
    control.ariaBusy = null;
  }
}

/**
 * @param {string} label
 * @param {Action} action
 * @param {object} [options]
 * @param {string} [options.name] The name for screen readers.
 * @param {string} [options.class]
 * @param {Element} [options.errorArea] Where a failure is shown.
 * @returns {HTMLButtonElement}
 */
export function button(label, action, options = {}) {
  const attributes = {
    type: "button",
    class: options.class,
    "aria-label": options.name,
  };
  const control = create("button", attributes, label);
  control.addEventListener("click", () => {
    runAction(control, action, options.errorArea);
  });
  return control;
}

/**
 * A row of buttons.
 * @param {Child[]} buttons
 * @returns {HTMLElement}
 */
export function buttonRow(...buttons) {
  return create("div", { class: "actions" }, ...buttons);
}

/**
 * Opens a modal dialog, which is removed from the page when it closes.
 * @param {string} title
 * @param {Child[]} children
 * @returns {HTMLDialogElement}
 */
export function openDialog(title, ...children) {
  const dialog = create("dialog", { "aria-label": title });

  // The button acts like the Escape key, so a `cancel` listener can delay it.
  function requestClose() {
    const event = new Event("cancel", { cancelable: true });
    dialog.dispatchEvent(event);
    if (!event.defaultPrevented) {
      dialog.close();
    }
  }

  const titleBar = create(
    "div",
    { class: "bar" },
    create("h2", {}, title),
    button("Close", requestClose, { class: "quiet" }),
  );
  setChildren(dialog, titleBar, ...children);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
