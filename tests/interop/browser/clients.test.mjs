// The screen Clients: groups, and the clients that are kept in step.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";

import { Home } from "../lib/home.mjs";
import { openUi } from "./page.mjs";
import { assertUsable, rowOf } from "./screens.mjs";

const CURSOR = ".cursor/mcp.json";
const GEMINI = ".gemini/settings.json";

test("the screen Clients", async (t) => {
  const home = new Home(t).withServers({
    docs: { command: "docs-server", args: ["--old"] },
    games: { command: "games-server" },
  });
  const { page, click, goTo, waitForText, scriptErrors } = await openUi(home);
  const dialog = page.getByRole("dialog").last();
  const cursor = rowOf(page, "Cursor");
  const serversIn = (file) => JSON.parse(home.read(file)).mcpServers;
  await goTo("Clients");

  async function joinGroup(server, group) {
    await page.getByLabel("Put the server").selectOption(server);
    await page.getByLabel("in the group").fill(group);
    await page.getByLabel("in the group").press("Enter");
  }

  async function confirm(label) {
    await click(label, dialog);
    await dialog.getByText("Done.").waitFor();
    await click("Close", dialog);
  }

  await t.test("puts servers in a group, and takes them out", async () => {
    await joinGroup("docs", "a,b");
    await waitForText("A group's name starts with a letter");
    await joinGroup("docs", "work");
    await rowOf(page, "work").getByText("docs").waitFor();
    await joinGroup("games", "work");
    await click("Take games out of work");
    await waitForText("games is no longer in work");
    const { json } = await home.ours("list", "--json");
    assert.deepEqual(json.docs.openclawMcp.groups, ["work"]);
    assert.equal(json.games.openclawMcp, undefined);
  });

  await t.test("writes a new client's file only after its diff", async () => {
    await click("Add client");
    await dialog.getByRole("combobox").selectOption("Cursor");
    await dialog.getByLabel("Go through the proxy").uncheck();
    await dialog.getByLabel("work").check();
    await assertUsable(page, "client-form");
    await click("Show the changes");
    await dialog.locator("ins", { hasText: "docs-server" }).waitFor();
    assert.equal(existsSync(home.path(CURSOR)), false);
    await confirm("Sync");
    await cursor.getByText("In step", { exact: true }).waitFor();
    assert.deepEqual(Object.keys(serversIn(CURSOR)), ["docs"]);
  });

  await t.test(
    "shows drift, and syncs one client as it was chosen",
    async () => {
      await home.ours("sync", "gemini");
      await home.ours("configure", "docs", "--arg=--new");
      await cursor.getByText("Out of step").waitFor();
      await cursor.getByText("To update: docs").waitFor();
      await assertUsable(page, "clients");
      await click("Sync Cursor");
      await dialog.locator("del", { hasText: "--old" }).waitFor();
      await dialog.locator("ins", { hasText: "--new" }).waitFor();
      await assertUsable(page, "client-diff");
      await confirm("Sync");
      await cursor.getByText("In step", { exact: true }).waitFor();
      assert.deepEqual(Object.keys(serversIn(CURSOR)), ["docs"]);
      assert.deepEqual(serversIn(CURSOR).docs.args, ["--new"]);
      assert.deepEqual(serversIn(GEMINI).docs.args, ["--old"]);
    },
  );

  await t.test("changes what a client gets", async () => {
    await click("Change Cursor");
    await dialog.getByLabel("Go through the proxy").check();
    await click("Show the changes");
    await dialog.getByText("To remove: docs").waitFor();
    await confirm("Sync");
    await cursor.getByText("of work, through the proxy").waitFor();
    const [entry] = Object.values(serversIn(CURSOR));
    assert.match(entry.args.join(" "), /^proxy.*work/);
  });

  await t.test("says why a file cannot be synced, and leaves it", async () => {
    home.write(GEMINI, "{ broken");
    await rowOf(page, "Gemini CLI").getByText("Cannot be synced").waitFor();
    await click("Sync Gemini CLI");
    await waitForText("It cannot be synced.");
    assert.equal(home.read(GEMINI), "{ broken");
  });

  await t.test("stops syncing a client", async () => {
    await click("Stop syncing Cursor");
    await confirm("Stop syncing");
    await cursor.waitFor({ state: "detached" });
    assert.deepEqual(serversIn(CURSOR) ?? {}, {});
  });

  assert.deepEqual(scriptErrors, []);
});
