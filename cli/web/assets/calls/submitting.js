// Keeps one wish of the user from becoming two calls or two messages.
/** @import { Child } from "../dom.js" */
import { runAction } from "../controls.js";
import { create, setChildren } from "../dom.js";

/** How far apart the two clicks of a double click are, at most, by default. */
const DOUBLE_CLICK_MS = 500;

/** @returns {Promise<void>} */
export function doubleClickTime() {
  return new Promise((resolve) => setTimeout(resolve, DOUBLE_CLICK_MS));
}

/**
 * Keeps the second click of a double click, and a key that is held down, from
 * the buttons inside an element. Another button may be in that place by then.
 * @param {HTMLElement} element
 */
export function ignoreRepeats(element) {
  /** @param {Event} event */
  function ignoreOnButton(event) {
    if (event.target instanceof HTMLButtonElement) {
      event.preventDefault();
      event.stopPropagation();
    }
  }

  element.addEventListener(
    "click",
    (event) => {
      if (event.detail > 1) {
        ignoreOnButton(event);
      }
    },
    { capture: true },
  );
  element.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") {
      ignoreOnButton(event);
    }
  });
}

/**
 * A form that its button or Ctrl+Enter submits. It takes no second submit until
 * the first has ended, and the time of a double click has passed.
 * @param {object} options
 * @param {HTMLButtonElement} options.submitButton
 * @param {() => Promise<void>} options.action
 * @param {Element} options.errorArea
 * @param {Child[]} children
 * @returns {HTMLFormElement}
 */
export function actionForm({ submitButton, action, errorArea }, ...children) {
  async function submitOnce() {
    const pause = doubleClickTime();
    await action();
    await pause;
  }

  // The fields come last, because a field's name hides the form's own method
  // of that name.
  const form = create("form");
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    runAction(submitButton, submitOnce, errorArea);
  });
  form.addEventListener("keydown", (event) => {
    const hasModifier = event.ctrlKey || event.metaKey;
    if (event.key === "Enter" && hasModifier && !event.repeat) {
      event.preventDefault();
      submitButton.click();
    }
  });
  setChildren(form, ...children);
  return form;
}
