// Lists that follow polled data without taking the focus or a selection away.
/** @import { Child } from "./dom.js" */
import { create, setChildren } from "./dom.js";

/**
 * The item that each element shows, as JSON.
 * @type {WeakMap<Element, string>}
 */
const shownItems = new WeakMap();

/**
 * @param {Element} control
 * @returns {string | null}
 */
function nameOf(control) {
  return control.ariaLabel ?? control.textContent;
}

/**
 * Focuses the button of the same name. If there is none, the list gets the focus,
 * so that the next key cannot act on another item.
 * @param {HTMLElement} list
 * @param {Element} previous
 */
function restoreFocus(list, previous) {
  const buttons = [...list.querySelectorAll("button")];
  const same = buttons.find((button) => nameOf(button) === nameOf(previous));
  list.tabIndex = -1;
  (same ?? list).focus({ preventScroll: true });
}

/**
 * Shows one element for each item. An item that has not changed keeps its own.
 * @template T
 * @param {HTMLElement} list
 * @param {T[]} items
 * @param {(item: T) => Element} render
 */
export function showItems(list, items, render) {
  const focused = document.activeElement;
  const hadFocus = list.contains(focused);
  const unused = Map.groupBy(list.children, (child) => shownItems.get(child));
  const elements = items.map((item) => {
    const json = JSON.stringify(item);
    const element = unused.get(json)?.shift() ?? render(item);
    shownItems.set(element, json);
    return element;
  });

  for (const element of [...unused.values()].flat()) {
    element.remove();
  }
  let next = list.firstElementChild;
  for (const element of elements) {
    if (element === next) {
      next = element.nextElementSibling;
    } else {
      list.insertBefore(element, next);
    }
  }

  if (hadFocus && focused && focused !== document.activeElement) {
    restoreFocus(list, focused);
  }
}

/**
 * Offers these values after the options that the markup gives. A value that is
 * no longer among them stays for as long as it is chosen.
 * @param {HTMLSelectElement} select
 * @param {string[]} values
 */
export function showOptions(select, values) {
  const chosen = select.value;
  const offered = [...new Set([...values, chosen])].filter(Boolean);
  const json = JSON.stringify(offered);
  if (shownItems.get(select) === json) {
    return;
  }
  shownItems.set(select, json);
  const fixed = [...select.options].filter((option) => option.value === "");
  const options = offered.map((value) => create("option", { value }, value));
  setChildren(select, ...fixed, ...options);
  select.value = chosen;
}

/**
 * @param {string} text
 * @param {string} [level]
 * @returns {HTMLElement}
 */
export function badge(text, level = "") {
  return create("span", { class: `badge ${level}` }, text);
}

/**
 * An item of a list: a title with badges, buttons beside it, and details below.
 * @param {object} parts
 * @param {string} parts.title
 * @param {Child[]} [parts.badges]
 * @param {Child[]} [parts.buttons]
 * @param {Child[]} [parts.details]
 * @returns {HTMLLIElement}
 */
export function row({ title, badges = [], buttons = [], details = [] }) {
  const heading = create(
    "div",
    { class: "row-title" },
    create("h3", {}, title),
    ...badges,
  );
  return create(
    "li",
    {},
    create("div", { class: "row-text" }, heading, ...details),
    create("div", { class: "row-buttons" }, ...buttons),
  );
}
