// Shows the screen that the address names, as in `#/config`. The other screens
// are only hidden, so they keep what was typed into them.
import { byId } from "./dom.js";

const FIRST_SCREEN = "servers";

/** @returns {HTMLElement[]} */
function screens() {
  return [...document.querySelectorAll("main > div")]
    .filter((element) => element instanceof HTMLElement)
    .filter((element) => element.dataset.screen);
}

/** @returns {string} */
export function currentScreen() {
  const name = location.hash.slice("#/".length);
  const exists = screens().some((screen) => screen.dataset.screen === name);
  return exists ? name : FIRST_SCREEN;
}

/** @returns {HTMLElement | null} The heading of the screen. */
function showCurrentScreen() {
  const name = currentScreen();
  for (const screen of screens()) {
    screen.hidden = screen.dataset.screen !== name;
  }
  for (const link of byId("navigation", HTMLElement).querySelectorAll("a")) {
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  }
  /** @type {HTMLElement | null} */
  const heading = document.querySelector(`[data-screen="${name}"] h1`);
  document.title = `${heading?.textContent} · openclaw-mcp`;
  return heading;
}

export function startNavigation() {
  showCurrentScreen();
  addEventListener("hashchange", () => {
    const heading = showCurrentScreen();
    // The keyboard and a screen reader go on from the top of the new screen.
    heading?.setAttribute("tabindex", "-1");
    heading?.focus({ preventScroll: true });
    scrollTo(0, 0);
  });
}
