// The settings page in a real browser: its list of servers, and their actions.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";

import { startProvider } from "../lib/fixtures/oauth.mjs";
import { BINARY, Home } from "../lib/home.mjs";
import { freePort, until } from "../lib/processes.mjs";
import {
  assertAccessible,
  openUi,
  saveScreenshot,
  setColorScheme,
} from "./page.mjs";
import { HOSTILE_NAME, homeWithServers, savedServers } from "./registry.mjs";
import { assertFits } from "./screens.mjs";

function assertNoSecrets(responseBodies) {
  const hasServers = (body) => body.includes("mcp-server-memory");
  assert.ok(responseBodies.some(hasServers), "No server list was recorded");
  const leaks = responseBodies.filter((body) => body.includes("s3cret"));
  assert.deepEqual(leaks, []);
}

test("the page shows the registry as text, starts nothing and holds no secret", async (t) => {
  const home = homeWithServers(t);
  const ui = await openUi(home);
  const { page } = ui;
  await page.getByRole("heading", { name: HOSTILE_NAME }).waitFor();
  assert.equal(page.url(), `${ui.origin}/settings/mcp`);
  const counts = await page.locator("dd").allTextContents();
  assert.deepEqual(counts, ["3", "3", "0", "1"]);
  await ui.waitForText("headers.Authorization holds a literal secret");

  await t.test("a copied command works in a shell", async () => {
    await ui.click(`Commands for ${HOSTILE_NAME}`);
    await ui.click("Copy the command: Show");
    const copied = await page.evaluate(() => navigator.clipboard.readText());
    const script = `${copied.replace("openclaw-mcp", BINARY)} --json`;
    const shell = await home.succeed("sh", ["-c", script]);
    assert.equal(shell.json.command, "touch");
  });

  await t.test("a server can be disabled from the keyboard", async () => {
    const name = `Enable ${HOSTILE_NAME}`;
    await page.getByRole("switch", { name }).press("Space");
    await until(async () => {
      const servers = await savedServers(home);
      return servers[HOSTILE_NAME].enabled === false;
    }, "the server to be disabled");
  });

  await t.test("a server that is added elsewhere appears", async () => {
    await home.ours("set", "elsewhere", '{"command":"true"}');
    await page.getByRole("heading", { name: "elsewhere" }).waitFor();
  });

  await t.test("it is accessible in dark and light colours", async () => {
    for (const colorScheme of ["dark", "light"]) {
      await setColorScheme(page, colorScheme);
      await assertAccessible(page);
    }
  });

  await t.test("it fits on a phone", async () => {
    await page.setViewportSize({ width: 375, height: 1100 });
    await assertFits(page);
    await setColorScheme(page, "dark");
    await saveScreenshot(page, "phone");
  });

  await t.test("it is at /mcp too, and its search ignores case", async () => {
    await page.goto(`${ui.origin}/mcp`);
    await page.getByLabel("Search servers").fill("TRACK");
    await until(async () => {
      const names = await page.locator("#servers h3").allTextContents();
      return names.join() === "tracker";
    }, "tracker to be the only server shown");
  });

  assert.deepEqual(ui.scriptErrors, []);
  assertNoSecrets(ui.responseBodies);
  assert.equal(existsSync(home.path("started")), false);
});

test("servers are logged in to, filtered and removed", async (t) => {
  const home = new Home(t);
  const provider = await startProvider(home);
  home.withServers({
    memory: {
      command: "mcp-server-memory",
      toolFilter: { exclude: ["delete_*"] },
    },
    docs: provider.definition(`http://127.0.0.1:${await freePort()}/callback`),
  });
  const { page, context, responseBodies, click, waitForText } =
    await openUi(home);

  await t.test("a login goes through the provider's page", async () => {
    await click("Log in: docs");
    const opened = context.waitForEvent("page");
    await page.getByRole("link", { name: "Open the login page" }).click();
    const loginTab = await opened;
    await loginTab.getByText("You are logged in").waitFor();
    await page.bringToFront();
    await page.getByText("Logged in", { exact: true }).waitFor();
  });

  await t.test("the tools' checkboxes edit the filter", async () => {
    await click("Probe memory");
    await page.getByRole("checkbox", { name: "read_graph" }).uncheck();
    await page.getByRole("checkbox", { name: "delete_entities" }).check();
    const expected = "delete_observations,delete_relations,read_graph";
    await until(async () => {
      const { memory } = await savedServers(home);
      return memory.toolFilter.exclude.join() === expected;
    }, `the filter to exclude ${expected}`);
    await waitForText("Without delete_observations");
    await waitForText("will not hide a new tool");
    await assertAccessible(page);
    await page.evaluate(() => scrollTo(0, 0));
    await saveScreenshot(page, "settings");
  });

  await t.test("the checkboxes follow a change made elsewhere", async () => {
    await home.ours("tools", "memory", "--clear");
    await page
      .getByRole("checkbox", { name: "read_graph", checked: true })
      .waitFor();
  });

  await t.test("a logout is shown", async () => {
    await click("Log out: docs");
    await waitForText("Not logged in");
  });

  await t.test("a server is removed after a confirmation", async () => {
    await click("Remove memory");
    await click("Remove", page.getByRole("dialog"));
    const heading = page.getByRole("heading", { name: "memory" }).first();
    await heading.waitFor({ state: "detached" });
    assert.deepEqual(Object.keys(await savedServers(home)), ["docs"]);
  });

  assertNoSecrets(responseBodies);
});

test("a thousand servers are shown a page at a time, and all can be found", async (t) => {
  const servers = {};
  for (let index = 0; index < 1000; index += 1) {
    servers[`server-${index}`] = { command: "true" };
  }
  const { page, waitForText } = await openUi(new Home(t).withServers(servers));
  await waitForText("Show more (950 left)");
  await page.getByLabel("Search servers").fill("server-999");
  await page.getByRole("switch", { name: "Enable server-999" }).uncheck();
  await page.locator("#count-enabled", { hasText: /^999$/ }).waitFor();
});
