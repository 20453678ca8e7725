// The navigation between the screens of the settings page.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Home } from "../lib/home.mjs";
import { assertAccessible, openUi } from "./page.mjs";

const TEXTS_OF_EMPTY_SCREENS = {
  Servers: "No servers yet",
  Status: "No server is enabled",
  Activity: "No calls were found",
  Clients: "No client is kept in step",
  Guards: "No call waits",
  History: "No change is recorded",
  Config: "Every setting as text",
};

test("the screens of a new user", async (t) => {
  const home = new Home(t);
  const ui = await openUi(home);
  const { page } = ui;
  const origins = new Set();
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  await page.reload();

  for (const [name, text] of Object.entries(TEXTS_OF_EMPTY_SCREENS)) {
    await t.test(`${name} is reached by keyboard`, async () => {
      const link = page.getByRole("navigation").getByRole("link", { name });
      await link.press("Enter");
      await page.locator("h1:focus", { hasText: name }).waitFor();
      await ui.waitForText(text);
      assert.equal(await link.getAttribute("aria-current"), "page");
      await assertAccessible(page);
      assert.equal(await page.locator("#page-error").textContent(), "");
    });
  }

  await t.test("a reload stays on the screen", async () => {
    await ui.goTo("History");
    await page.reload();
    await page.getByRole("heading", { name: "History" }).waitFor();
  });

  await t.test("typed text outlasts other screens and changes", async () => {
    await ui.goTo("Clients");
    const field = page.getByLabel("in the group");
    await field.fill("half typ");
    await ui.goTo("Servers");
    await home.ours("apps", "enable");
    await home.ours("set", "late", '{"command":"true"}');
    await page.getByRole("heading", { name: "late" }).waitFor();
    await ui.goTo("Clients");
    assert.equal(await field.inputValue(), "half typ");
  });

  await t.test("the end of `ui` is reported", async () => {
    await ui.child.stop();
    await ui.waitForText("openclaw-mcp does not answer");
  });

  origins.delete("null");
  assert.deepEqual([...origins], [ui.origin]);
  assert.deepEqual(ui.scriptErrors, []);
});
