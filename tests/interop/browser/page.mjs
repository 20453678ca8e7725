// A browser, on the pages of a running `openclaw-mcp ui`.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";

import { BINARY } from "../lib/home.mjs";
import { newContext } from "./browser.mjs";

export { browser } from "./browser.mjs";

const require = createRequire(`${process.env.SUITE_PACKAGES}/`);
const axe = require("axe-core");

/** Returns a list that collects the text of every response the page gets. */
function recordResponses(page) {
  const bodies = [];
  page.on("response", async (response) => {
    try {
      bodies.push(await response.text());
    } catch {
      // A redirect has no body, and a navigation discards the earlier ones.
    }
  });
  return bodies;
}

/** Returns a list that collects uncaught errors and `alert()` messages. */
function recordScriptErrors(page) {
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("dialog", async (dialog) => {
    if (dialog.type() === "beforeunload") {
      await dialog.accept();
    } else {
      errors.push(dialog.message());
    }
  });
  return errors;
}

/** Starts `ui` with these extra arguments and variables, and opens its URL. */
export async function openUi(home, { args = [], env } = {}) {
  const uiArgs = ["ui", "--port=0", "--sandbox-port=0", "--no-open", ...args];
  const child = home.start(BINARY, uiArgs, { env });
  const [url] = await child.printed(/^http\S+(?=\n)/);

  const context = await newContext();
  home.onClose(() => context.close());
  const page = await context.newPage();
  const responseBodies = recordResponses(page);
  const scriptErrors = recordScriptErrors(page);
  await page.goto(url);

  /** Clicks the button that has exactly this name. */
  function click(name, within = page) {
    return within.getByRole("button", { name, exact: true }).click();
  }

  function waitForText(text) {
    return page.getByText(text).first().waitFor();
  }

  /** Follows the link to a screen, such as "Config". */
  async function goTo(name) {
    await page.getByRole("navigation").getByRole("link", { name }).click();
    await page.getByRole("heading", { name, level: 1 }).waitFor();
  }

  return {
    child,
    url,
    origin: new URL(url).origin,
    context,
    page,
    responseBodies,
    scriptErrors,
    click,
    goTo,
    waitForText,
  };
}

/** Gives the page its "dark" or "light" colours. Firefox ignores `emulateMedia`. */
export function setColorScheme(page, scheme) {
  return page.evaluate((scheme) => {
    document.documentElement.style.colorScheme = scheme;
  }, scheme);
}

/** Asserts that axe finds no fault on the page. */
export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const faults = await page.evaluate(async () => {
    const { violations } = await globalThis.axe.run({ iframes: false });
    return violations.map(
      ({ id, nodes }) => `${id}: ${nodes.map((node) => node.html)}`,
    );
  });
  assert.deepEqual(faults, []);
}

/** Saves a picture for the manual, if SCREENSHOTS names a directory. */
export async function saveScreenshot(page, name) {
  const directory = process.env.SCREENSHOTS;
  if (!directory) {
    return;
  }
  await page.evaluate(() => {
    document.getElementById("path").textContent = "~/.openclaw/openclaw.json";
    document.getElementById("toast").replaceChildren();
  });
  await page.screenshot({ path: join(directory, `${name}.png`) });
}
