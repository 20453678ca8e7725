// Editing a saved server in its form on the settings page.
import assert from "node:assert/strict";
import { test } from "node:test";

import { CONFIG } from "../lib/home.mjs";
import { assertAccessible, openUi } from "./page.mjs";
import { assertFitsPhone, homeWithServers, savedServers } from "./registry.mjs";

test("a server is edited in a form", async (t) => {
  const home = homeWithServers(t);
  const { page, click, waitForText, scriptErrors } = await openUi(home);
  const dialog = page.getByRole("dialog");

  await t.test("it shows no secret, and Escape loses no text", async () => {
    await click("Edit memory");
    const environment = await dialog.getByLabel("Environment").inputValue();
    assert.equal(environment, "NOTE=__OPENCLAW_REDACTED__\n");
    await dialog.getByLabel("Name").fill("notes");
    await dialog.getByLabel("Arguments").fill("--quiet\ntwo words");
    await dialog.getByText("More settings").click();
    await page.keyboard.press("Escape");
    await page.keyboard.press("Escape");
    await waitForText("Your changes are not saved.");
    await assertAccessible(page);
  });

  await t.test("a wrong value is explained", async () => {
    await dialog.getByLabel("Seconds for a request").fill("soon");
    await click("Save");
    await waitForText("A timeout must be a number of seconds");
  });

  await t.test(
    "a save keeps secrets, comments and another's change",
    async () => {
      await home.ours("configure", "memory", "--group", "work");
      await dialog.getByLabel("Seconds for a request").fill("2.5");
      await page.keyboard.press("Enter");
      await waitForText("Saved notes.");
      const servers = await savedServers(home);
      assert.equal(servers.memory, undefined);
      assert.deepEqual(servers.notes, {
        command: "mcp-server-memory",
        env: { NOTE: "plain-s3cret" },
        toolFilter: { exclude: ["delete_*"] },
        openclawMcp: { groups: ["work"] },
        args: ["--quiet", "two words"],
        requestTimeoutMs: 2500,
      });
      assert.match(home.read(CONFIG), /Remembers things\s+notes:/);
    },
  );

  await t.test(
    "another's change of the same setting is not lost unasked",
    async () => {
      await click("Edit notes");
      await dialog.getByText("More settings").click();
      await dialog.getByLabel("Hide these tools").fill("");
      await home.ours("tools", "notes", "--exclude", "read_graph");
      await click("Save");
      await waitForText("too: mcp.servers.notes.toolFilter.exclude");
      await assertFitsPhone(page);
      await click("Save my version");
      await waitForText("The filter no longer excludes read_graph.");
    },
  );

  await t.test("a hint names a button of the page, which works", async () => {
    await waitForText('Choose Repair for "tracker", and then "Move secrets".');
    const hints = await page.locator(".hint").allTextContents();
    assert.doesNotMatch(hints.join(), /openclaw-mcp/);
    await click("Repair tracker");
    await click("Move secrets");
    await dialog.locator(".notice.good").first().waitFor();
    await assertAccessible(page);
    assert.doesNotMatch(home.read(CONFIG), /header-s3cret/);
    assert.match(home.read(".openclaw/.env"), /header-s3cret/);
  });

  assert.deepEqual(scriptErrors, []);
});
