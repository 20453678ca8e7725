// Builds and finds elements. A string only ever becomes a text node or an
// attribute's value, never markup.

/**
 * The content of an element. `false`, `null` and `undefined` are left out.
 * @typedef {Node | string | false | null | undefined} Child
 */

/**
 * Creates an element. An attribute that is `true` is set without a value, and
 * one that is `false` or `undefined` is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | boolean | undefined>} [attributes]
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function create(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "string") {
      element.setAttribute(name, value);
    } else if (value) {
      element.setAttribute(name, "");
    }
  }
  setChildren(element, ...children);
  return element;
}

/**
 * Replaces the content of an element.
 * @param {Element} element
 * @param {Child[]} children
 */
export function setChildren(element, ...children) {
  const present = children.filter(
    (child) => child !== false && child !== null && child !== undefined,
  );
  element.replaceChildren(...present);
}

/**
 * Finds an element that the page must have.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) {
    throw new TypeError(`The page has no #${id}.`);
  }
  return element;
}

/**
 * A link that opens in a new tab, which learns nothing about this page.
 * @param {string} url
 * @param {string} text
 * @returns {HTMLAnchorElement}
 */
export function externalLink(url, text) {
  const attributes = {
    href: url,
    target: "_blank",
    rel: "noopener noreferrer",
  };
  return create("a", attributes, text);
}
