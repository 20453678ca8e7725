// How the settings page shows the result of a tool.
import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "../lib/processes.mjs";
import { assertAccessible } from "./page.mjs";
import { openTools } from "./runner.mjs";

test("a result", async (t) => {
  const ui = await openTools(t);
  const result = ui.dialog.locator(".result");

  async function shownTexts(tool) {
    await ui.run(tool);
    await result.waitFor();
    return result.locator("pre").allTextContents();
  }

  await t.test("shows its structured content beside its text", async () => {
    const texts = await shownTexts("both");
    assert.deepEqual(texts, ["A summary", '{\n  "rows": []\n}']);
  });

  await t.test("keeps every digit", async () => {
    assert.deepEqual(await shownTexts("structured"), [
      '{\n  "id": 12345678901234567891,\n  "data": "a \\"b\\", {c}"\n}',
    ]);
    await result.getByText("The whole result, as JSON").click();
    const whole = await result.locator("details pre").textContent();
    assert.match(whole, /"content": \[\],.*"id": 12345678901234567891,/s);
  });

  await t.test("shows a resource's text, and odd blocks as JSON", async () => {
    assert.deepEqual(await shownTexts("blocks"), [
      "<i>A</i>",
      '{\n  "type": "hologram",\n  "data": "kept"\n}',
      "null",
    ]);
    await assertAccessible(ui.page);
  });

  await t.test("shows an image, and can play audio", async () => {
    const image = result.getByRole("img");
    const audio = result.locator("audio");
    await until(
      () => image.evaluate(({ naturalWidth }) => naturalWidth === 1),
      "the image",
    );
    await until(
      () => audio.evaluate(({ duration }) => duration === 1),
      "the audio",
    );
  });

  await t.test("offers binary data as a file", async () => {
    await ui.page.evaluate(() => {
      // The browser would save the file outside the test's home.
      HTMLAnchorElement.prototype.click = function () {
        globalThis.savedName = this.download;
      };
      URL.createObjectURL = (file) => {
        globalThis.savedFile = file;
        return "";
      };
    });
    await ui.press("Save b.bin");
    const saved = await ui.page.evaluate(async () => {
      const bytes = await globalThis.savedFile.bytes();
      return [globalThis.savedName, ...bytes];
    });
    assert.deepEqual(saved, ["b.bin", 0, 1]);
  });

  await t.test("reads a linked resource, and links to no script", async () => {
    await ui.waitForText("The third note");
    await ui.press("Read note://c");
    await ui.waitForText("The text of note://c");
    assert.equal(await result.getByRole("link").count(), 0);
  });
  assert.deepEqual(ui.scriptErrors, []);
});
