// The settings page's editor of the `mcp` section, in a real browser.
import assert from "node:assert/strict";
import { test } from "node:test";

import { CONFIG, Home } from "../lib/home.mjs";
import { until } from "../lib/processes.mjs";
import { openUi } from "./page.mjs";
import {
  CONFIG_TEXT,
  editServers,
  homeWithServers,
  savedServers,
} from "./registry.mjs";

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

test("a save keeps a change that was made meanwhile", async (t) => {
  const ui = await openEditor(t);
  const { home, page, editor, typeTimeout, click, waitForText } = ui;

  await t.test("of another setting", async () => {
    const typed = await typeTimeout("7000");
    await ui.goTo("Servers");
    await page.getByRole("switch", { name: "Enable memory" }).uncheck();
    await ui.goTo("Config");
    await waitForText("changed elsewhere");
    assert.equal(await editor.inputValue(), typed);
    await click("Save");
    await waitForText(/^Saved\.$/);
    const { memory } = await savedServers(home);
    assert.equal(memory.requestTimeoutMs, 7000);
    assert.equal(memory.enabled, false);
  });

  await t.test("of the same one, unless the user says otherwise", async () => {
    const typed = (await editor.inputValue()).replace("7000", "8000");
    await editor.fill(typed);
    await home.ours("configure", "memory", "--timeout", "9");
    await home.ours("unset", "tracker");
    await click("Save");
    await waitForText("too: mcp.servers.memory.requestTimeoutMs.");
    assert.equal(await editor.inputValue(), typed);
    assert.equal((await savedServers(home)).memory.requestTimeoutMs, 9000);

    await click("Save my version");
    await waitForText(/^Saved\.$/);
    const { memory, tracker } = await savedServers(home);
    assert.equal(memory.requestTimeoutMs, 8000);
    assert.equal(tracker, undefined);
  });

  await t.test("and discarding shows what is saved", async () => {
    const saved = await editor.inputValue();
    await editor.fill("{}");
    await click("Discard my changes");
    await until(async () => (await editor.inputValue()) === saved, "the text");
  });
});

test("a renamed server keeps its own secret and comments", async (t) => {
  const text = `{ mcp: { servers: {
  a: {
    command: "x", // Of a
    env: { K: "a-s3cret" },
  },
  b: {
    command: "x", // Of b
    env: { K: "b-s3cret" },
  },
} } }`;
  const home = new Home(t).write(CONFIG, text);
  const ui = await openUi(home);

  await t.test("under the name of one that looks the same", async () => {
    await editServers(ui, ({ a }) => ({ b: a }));
    assert.deepEqual(await savedServers(home), {
      b: { command: "x", env: { K: "a-s3cret" } },
    });
    assert.deepEqual(home.read(CONFIG).match(/Of \w/g), ["Of a"]);
  });

  await t.test("and undo brings both back", async () => {
    await home.ours("undo");
    assert.equal(home.read(CONFIG), text);
    const editor = ui.page.locator("#editor");
    await until(async () => (await editor.inputValue()).includes('"a"'), "a");
  });

  await t.test("when it is changed in the same save", async () => {
    await editServers(ui, ({ a, b }) => ({ c: { ...a, command: "y" }, b }));
    const expected = text.replace("a: {", "c: {").replace('"x"', '"y"');
    assert.equal(home.read(CONFIG), expected);
  });
});
