// Fixtures and checks that the tests of several screens share.
import assert from "node:assert/strict";
import { join } from "node:path";

import { assertAccessible, saveScreenshot, setColorScheme } from "./page.mjs";

const PHONE = { width: 375, height: 800 };

/** Its tools are `read` and `erase`. It writes each call to calls.txt. */
export const NOTES_SERVER = {
  command: "node",
  args: [join(import.meta.dirname, "notes-server.mjs")],
  env: { API_KEY: "notes-s3cret" },
};

/** The visible row of a list that has this title. */
export function rowOf(page, name) {
  const title = page.getByRole("heading", { name, exact: true });
  return page.getByRole("listitem").filter({ has: title });
}

/** Asserts that the page and its dialogs do not scroll sideways. */
export async function assertFits(page) {
  const tooWide = await page.evaluate(() =>
    [document.documentElement, ...document.querySelectorAll("dialog[open]")]
      .filter((element) => element.scrollWidth > element.clientWidth)
      .map((element) => element.tagName),
  );
  assert.deepEqual(tooWide, []);
}

/** Checks what is shown now: in light colours, and on a phone in dark ones. */
export async function assertUsable(page, screenshotName) {
  const viewport = page.viewportSize();
  await assertAccessible(page);
  await saveScreenshot(page, screenshotName);

  await page.setViewportSize(PHONE);
  await setColorScheme(page, "dark");
  await assertAccessible(page);
  await assertFits(page);
  await saveScreenshot(page, `${screenshotName}-phone`);

  await page.setViewportSize(viewport);
  await setColorScheme(page, "light");
}
