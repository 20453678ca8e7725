// Chromium on a running `ui`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after } from "node:test";

import { BINARY } from "../lib/home.mjs";

const require = createRequire(`${process.env.SUITE_PACKAGES}/`);
const executablePath =
  process.env.CHROMIUM ??
  execFileSync(
    "sh",
    ["-c", "command -v chromium || command -v google-chrome"],
    { encoding: "utf8" },
  ).trim();
export const browser = await require("playwright-core").chromium.launch({
  executablePath,
});
after(() => browser.close());

/** Starts `ui` and opens its URL. `bodies` gets the text of every response. */
export async function openUi(home, { args = [], env, ...options } = {}) {
  const ui = home.start(
    BINARY,
    ["ui", "--port", "0", "--sandbox-port", "0", "--no-open", ...args],
    { env },
  );
  const [url] = await ui.printed(/^http\S+(?=\n)/);
  const context = await browser.newContext({
    viewport: { width: 1100, height: 900 },
    permissions: ["clipboard-read", "clipboard-write"],
    ...options,
  });
  home.onClose(() => context.close());
  const [page, bodies, faults] = [await context.newPage(), [], []];
  page.on("response", (response) =>
    response.text().then(
      (text) => bodies.push(text),
      () => {},
    ),
  );
  page
    .on("pageerror", (error) => faults.push(error.message))
    .on("dialog", (dialog) =>
      dialog.type() === "beforeunload"
        ? dialog.accept()
        : faults.push(dialog.message()),
    );
  await page.goto(url);
  const click = (name, within = page) =>
    within.getByRole("button", { name, exact: true }).click();
  return {
    ui,
    url,
    origin: new URL(url).origin,
    context,
    page,
    bodies,
    faults,
    click,
    sees: (text) => page.getByText(text).first().waitFor(),
  };
}

export async function assertAccessible(page) {
  await page.evaluate(require("axe-core").source);
  const { violations } = await page.evaluate(() =>
    globalThis.axe.run({ iframes: false }),
  );
  const serious = violations.filter(
    ({ impact }) => impact === "serious" || impact === "critical",
  );
  assert.deepEqual(
    serious.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html)}`),
    [],
  );
}

/** Keeps a picture if SCREENSHOTS names a directory. */
export async function picture(page, name) {
  if (!process.env.SCREENSHOTS) return;
  await page
    .locator("#path")
    .evaluate((path) => (path.textContent = "~/.openclaw/openclaw.json"));
  await page.locator("#toast").evaluate((toast) => toast.replaceChildren());
  await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}
