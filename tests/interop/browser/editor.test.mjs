// The settings page's editor of the `mcp` section, in a real browser.
import assert from "node:assert/strict";
import { test } from "node:test";

import { CONFIG } from "../lib/home.mjs";
import { until } from "../lib/processes.mjs";
import { openUi } from "./page.mjs";
import { CONFIG_TEXT, homeWithServers, savedServers } from "./registry.mjs";

async function openEditor(t) {
  const home = homeWithServers(t);
  const ui = await openUi(home);
  await ui.goTo("Config");
  const editor = ui.page.locator("#editor");
  const loadedText = await until(
    () => editor.inputValue(),
    "the editor's text",
  );

  /** Types a timeout for the memory server on line 5, and returns the new text. */
  async function typeTimeout(json) {
    const line = '"command": "mcp-server-memory",';
    const text = loadedText.replace(
      line,
      `${line}\n"requestTimeoutMs": ${json},`,
    );
    await editor.fill(text);
    return text;
  }

  return { ...ui, home, editor, typeTimeout };
}

test("an error is shown at its line, and nothing is saved", async (t) => {
  const { home, typeTimeout, click, waitForText } = await openEditor(t);
  await typeTimeout('"soon"');
  await waitForText(
    /Line 5 mcp.servers.memory.requestTimeoutMs must be a number/,
  );
  await click("Save");
  await waitForText("nothing was saved");
  assert.equal(home.read(CONFIG), CONFIG_TEXT);

  await typeTimeout("5000");
  await click("Save");
  await waitForText(/^Saved\.$/);
});

test("a save keeps the file's secrets and comments", async (t) => {
  const { home, typeTimeout, click, waitForText } = await openEditor(t);
  await typeTimeout("5000");
  await click("Save");
  await waitForText(/^Saved\.$/);
  const { memory } = await savedServers(home);
  assert.equal(memory.requestTimeoutMs, 5000);
  assert.deepEqual(memory.env, { NOTE: "plain-s3cret" });
  assert.match(
    home.read(CONFIG),
    /My settings[^]*Remembers things[^]*header-s3cret/,
  );
});

test("a save does not overwrite a change made elsewhere, and the typed text is kept", async (t) => {
  const { home, editor, typeTimeout, click, waitForText } = await openEditor(t);
  const typed = await typeTimeout("7000");
  await home.ours("unset", "tracker");
  await click("Save");
  await waitForText("changed elsewhere since this text was loaded");
  assert.equal(await editor.inputValue(), typed);
  const servers = await savedServers(home);
  assert.equal(servers.tracker, undefined);

  await click("Discard my changes");
  await until(async () => {
    const text = await editor.inputValue();
    return text.includes("memory") && !text.includes("tracker");
  }, "the editor to show the current section");
});
