// The only place where the page reloads itself. It never does so over typed text.

/**
 * The last text that the user left in each field.
 * @type {WeakMap<Element, string>}
 */
const typedTexts = new WeakMap();

/**
 * A field that the page has since emptied or filled holds nothing to lose.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @returns {boolean}
 */
function holdsTypedText(field) {
  const isText = field.type !== "checkbox" && field.type !== "radio";
  return isText && field.value === typedTexts.get(field);
}

/** @returns {boolean} */
function isInUse() {
  const fields = [
    ...document.querySelectorAll("input"),
    ...document.querySelectorAll("textarea"),
  ];
  const hasOpenDialog = document.querySelector("dialog[open]") !== null;
  return hasOpenDialog || fields.some(holdsTypedText);
}

/**
 * Reloads the page, unless a dialog is open or a field holds typed text.
 * @returns {boolean} Whether the page reloads.
 */
export function reloadUnlessInUse() {
  if (isInUse()) {
    return false;
  }
  location.reload();
  return true;
}

addEventListener("input", ({ target }) => {
  const isField =
    target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
  if (!isField) {
    return;
  }
  if (target.value === target.defaultValue) {
    typedTexts.delete(target);
  } else {
    typedTexts.set(target, target.value);
  }
});
