// The screen History: changes with their diffs, and undo.
import assert from "node:assert/strict";
import { test } from "node:test";

import { CONFIG } from "../lib/home.mjs";
import { openUi } from "./page.mjs";
import { homeWithServers, savedServers } from "./registry.mjs";
import { assertUsable, rowOf } from "./screens.mjs";

test("the screen History", async (t) => {
  const home = homeWithServers(t);
  const { page, click, goTo, waitForText, responseBodies } = await openUi(home);
  const dialog = page.getByRole("dialog");
  await goTo("History");
  await home.ours("unset", "memory");
  await home.ours("configure", "tracker", "--timeout", "5");
  await home.ours("configure", "tracker", "--timeout", "9");

  await t.test("lists changes that were made elsewhere", async () => {
    await waitForText("Change 3");
    await assertUsable(page, "history");
  });

  await t.test("refuses to undo what was changed since", async () => {
    await click("Review or undo change 2");
    await click("Undo this change");
    await dialog.locator(".notice.error").waitFor();
    assert.equal((await savedServers(home)).tracker.requestTimeoutMs, 9000);
    await click("Close");
  });

  await t.test("shows a diff without secrets", async () => {
    await click("Review or undo change 1");
    await dialog.locator("del", { hasText: "mcp-server-memory" }).waitFor();
    await assertUsable(page, "history-diff");
    assert.ok(responseBodies.some((body) => body.includes('"diff"')));
    assert.ok(responseBodies.every((body) => !body.includes("s3cret")));
  });

  await t.test("brings a server back whole, and keeps the rest", async () => {
    await click("Undo this change");
    await waitForText("The change has been undone.");
    await click("Close");
    await rowOf(page, 'Removed "memory"').waitFor({ state: "detached" });
    assert.match(home.read(CONFIG), /Remembers things[^]*plain-s3cret/);
    assert.equal((await savedServers(home)).tracker.requestTimeoutMs, 9000);
  });
});
