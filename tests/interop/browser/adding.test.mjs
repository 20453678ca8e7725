// Adding servers on the settings page: from a form, a snippet and the index.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";

import { CONFIG, Home } from "../lib/home.mjs";
import { listenOnLoopback } from "../lib/processes.mjs";
import { assertAccessible, openUi } from "./page.mjs";
import { assertFitsPhone, savedServers } from "./registry.mjs";

async function openAddDialog(home, options) {
  const ui = await openUi(home, options);
  await ui.waitForText("No servers yet");
  await ui.click("Add server");
  return { ...ui, dialog: ui.page.getByRole("dialog") };
}

test("a server from the form is added only once it answers", async (t) => {
  const home = new Home(t);
  const { page, dialog, click, waitForText } = await openAddDialog(home);
  const environment = dialog.getByLabel("Environment");
  await dialog.getByLabel("Name").fill("memory");
  await dialog.getByLabel("Command").fill("no-such-program");
  await dialog.getByLabel("Groups").fill("work, notes");

  await t.test("a line that would be cut short is refused", async () => {
    await environment.fill("A=1\nPASSWORD=s3#cret");
    await click("Add");
    await waitForText("Line 2 of the variables has a #");
  });

  await t.test("one that does not start is not saved", async () => {
    await environment.fill('# Mine\nexport A="b c"');
    await click("Add");
    await waitForText("was not found");
    await assertAccessible(page);
    assert.deepEqual(await savedServers(home), {});
  });

  await t.test("typed text survives Escape and `apps enable`", async () => {
    await click("Cancel");
    await click("Add server");
    await page.keyboard.press("Escape");
    await click("Add server");
    await home.ours("apps", "enable");
    await home.ours("set", "elsewhere", '{"command":"true"}');
    await page.locator("#servers h3", { hasText: "elsewhere" }).waitFor();
    assert.equal(await dialog.getByLabel("Name").inputValue(), "memory");
  });

  await t.test("its environment is read as a .env file", async () => {
    await dialog.getByLabel("Command").fill("mcp-server-memory");
    await click("Add");
    await waitForText("Added memory, which answered with 9 tools.");
    const { memory } = await savedServers(home);
    assert.deepEqual(memory.env, { A: "b c" });
  });

  await t.test("its row shows its groups and its token cost", async () => {
    await waitForText("Group: notes");
    const probe = await home.ours("probe", "memory", "--json");
    const tokens = probe.json.servers.memory.estimatedTokens;
    await waitForText(`about ${tokens.toLocaleString("en")} tokens`);
  });
});

test("a pasted snippet is added once its placeholders have values", async (t) => {
  const home = new Home(t);
  const { page, dialog, click, waitForText } = await openAddDialog(home);
  await click("Paste a snippet");
  await dialog.getByLabel("Snippet, in").fill(`{
    // From a README
    "mcpServers": {
      "notes": { "command": "mcp-server-memory", "env": { "API_KEY": "<YOUR_KEY>" } },
    },
  }`);
  await click("Add");
  await waitForText(/<YOUR_KEY> in env.API_KEY[^]*Give each under "Values"/);
  await assertAccessible(page);
  assert.equal(existsSync(home.path(CONFIG)), false);

  await dialog.getByLabel("Values").fill("YOUR_KEY=s3cret");
  await click("Add");
  await waitForText("Added notes");
  assert.deepEqual(await savedServers(home), {
    notes: { command: "mcp-server-memory", env: { API_KEY: "s3cret" } },
  });
});

/** An index with one server, whose record a test may change. */
async function startIndex(home) {
  const key = { name: "WEATHER_KEY", isRequired: true, isSecret: true };
  const npmPackage = {
    registryType: "npm",
    identifier: "weather",
    version: "1.2.3",
    environmentVariables: [key],
  };
  const record = {
    name: "com.example/weather",
    version: "1.0.0",
    description: "Forecasts <img src=x onerror=alert(1)>",
    packages: [npmPackage],
  };
  const server = createServer((request, response) => {
    const isSearch = request.url.includes("search=");
    const published = { server: record };
    response.setHeader("content-type", "application/json");
    response.end(
      JSON.stringify(isSearch ? { servers: [published] } : published),
    );
  });
  const port = await listenOnLoopback(server);
  home.onClose(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${port}`, npmPackage };
}

test("a server from the index is saved only as it was reviewed", async (t) => {
  const home = new Home(t);
  const index = await startIndex(home);
  const env = { OPENCLAW_MCP_INDEX: index.url };
  const ui = await openAddDialog(home, { env });
  const { page, dialog, click, waitForText } = ui;
  // A probe would download the package.
  await dialog.getByLabel("Connect first").uncheck();
  await click("Search the index");
  await dialog.getByLabel("Words to search for").fill("weather");
  await page.keyboard.press("Enter");
  await waitForText("Forecasts <img");
  await assertAccessible(page);

  await click("Choose com.example/weather");
  await click("Review");
  await waitForText("needs a value for WEATHER_KEY");
  await dialog.getByLabel("WEATHER_KEY").fill("s3cret");
  await click("Add");
  await waitForText("Review what would run first.");
  await click("Review");
  await waitForText("npx -y weather@1.2.3");
  await assertAccessible(page);
  await assertFitsPhone(page);

  index.npmPackage.identifier = "other";
  await click("Add");
  await waitForText("The record has changed since it was shown");
  assert.equal(existsSync(home.path(CONFIG)), false);

  await click("Review");
  await waitForText("npx -y other@1.2.3");
  await click("Add");
  await waitForText("Saved weather, without trying it.");
  const { weather } = await savedServers(home);
  assert.deepEqual(weather.args, ["-y", "other@1.2.3"]);
  assert.doesNotMatch(home.read(CONFIG), /s3cret/);
  assert.match(home.read(".openclaw/.env"), /s3cret/);
  assert.deepEqual(ui.scriptErrors, []);
});
