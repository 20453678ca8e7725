// Running a tool from the settings page: its arguments, progress and questions.
import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "../lib/processes.mjs";
import { appFrame } from "./app.mjs";
import { assertAccessible } from "./page.mjs";
import { openTools } from "./runner.mjs";

test("a tool gets exactly the values of its form", async (t) => {
  const ui = await openTools(t);
  await ui.open("values");

  async function sentValues() {
    const count = ui.events().length;
    await ui.press("Run");
    const event = await until(() => ui.events()[count], "the call");
    return event.values;
  }

  await t.test(
    "an empty field is left out, unless it is required",
    async () => {
      assert.deepEqual(await sentValues(), { body: "" });
      await assertAccessible(ui.page);
    },
  );

  await t.test("lines, spaces, an empty string and null arrive", async () => {
    await ui.field("body").fill(" one\n\n\ttwo \n");
    await ui.dialog.getByLabel("Send note as an empty string").check();
    await ui.field("maybe").fill("null");
    await ui.field("level").selectOption({ label: '"1"' });
    await ui.field("addEventListener").selectOption("false");
    assert.deepEqual(await sentValues(), {
      body: " one\n\n\ttwo \n",
      note: "",
      maybe: null,
      level: "1",
      addEventListener: false,
    });
  });

  await t.test("the word null can be a string too", async () => {
    await ui.dialog.getByLabel("Send maybe as a string").check();
    await ui.field("level").selectOption({ label: '""' });
    const { maybe, level } = await sentValues();
    assert.deepEqual({ maybe, level }, { maybe: "null", level: "" });
  });

  await t.test("a mistake is named, and nothing runs or is lost", async () => {
    const before = ui.events();
    await ui.field("count").fill("1.5");
    await ui.field("count").press("Tab");
    await ui.press("Run");
    await ui.waitForText('"count" must be integer');
    assert.deepEqual(ui.events(), before);
    assert.equal(await ui.field("count").inputValue(), "1.5");
  });

  await t.test("the form keeps its text when it is closed", async () => {
    await ui.open("values");
    assert.equal(await ui.field("maybe").inputValue(), "null");
  });

  await t.test("the form fits a phone", async () => {
    await ui.page.setViewportSize({ width: 360, height: 700 });
    const overflow = await ui.dialog.evaluate(
      (dialog) => dialog.scrollWidth - dialog.clientWidth,
    );
    assert.equal(overflow, 0);
  });
  assert.deepEqual(ui.scriptErrors, []);
});

test("a call", async (t) => {
  const ui = await openTools(t);
  const runButton = ui.dialog.getByRole("button", { name: "Run" });

  await t.test("is made once for a double click", async () => {
    await ui.open("quick");
    await runButton.dblclick({ delay: 75 });
    await ui.waitForText("done at once");
    await ui.dialog.locator("[aria-busy]").waitFor({ state: "detached" });
    // A system with a slow double click still counts this as the second one.
    const isBusy = await runButton.evaluate((button) => {
      const options = { detail: 2, bubbles: true, cancelable: true };
      button.dispatchEvent(new MouseEvent("click", options));
      return button.hasAttribute("aria-busy");
    });
    assert.equal(isBusy, false);
    assert.equal(ui.events().length, 1);
  });

  await t.test(
    "shows its progress, and Cancel reaches the server",
    async () => {
      await ui.run("slow");
      await ui.waitForText("2 of 5 · <b>Sorting</b>");
      const bar = ui.dialog.getByRole("progressbar");
      assert.equal(await bar.evaluate(({ position }) => position), 0.4);
      await assertAccessible(ui.page);
      await ui.press("Cancel");
      await ui.waitForText("Cancelled.");
      await until(() => ui.events().at(-1).cancelled, "the cancellation");
    },
  );

  // It follows a cancelled call, whose question the server could still be asking.
  await t.test("asks the server's question in a form", async () => {
    await ui.run("order");
    await ui.waitForText("How many?");
    await assertAccessible(ui.page);
    await ui.field("count").fill("many");
    await ui.dialog.getByLabel("Sugar").check();
    await ui.press("Answer");
    await ui.waitForText('"count" must be integer');
    await ui.field("count").fill("2");
    await ui.press("Answer");
    await ui.waitForText("the user said accept");
    assert.deepEqual(ui.events().at(-1).answer, {
      action: "accept",
      content: { count: 2, size: "small", extras: ["s"] },
    });
    assert.equal(await ui.dialog.getByText("How many?").count(), 0);
  });

  for (const [button, action] of [
    ["Decline", "decline"],
    ["Dismiss", "cancel"],
  ]) {
    await t.test(`tells the server of ${button}`, async () => {
      await ui.run("order");
      await ui.press(button);
      await ui.waitForText(`the user said ${action}`);
    });
  }

  await t.test("offers the page that the server wants visited", async () => {
    await ui.run("visit");
    const link = ui.dialog.getByRole("link");
    assert.equal(await link.textContent(), "https://shop.example/confirm");
    await ui.press("Continue");
    await ui.waitForText("the user said accept");
  });

  await t.test("is cancelled with its question by closing it", async () => {
    await ui.run("order");
    await ui.waitForText("How many?");
    await ui.closeDialog();
    await until(
      () => ui.events().some(({ cancelled }) => cancelled),
      "the cancellation",
    );
  });

  await t.test("does not claim an outcome if `ui` ends", async () => {
    await ui.run("slow");
    await ui.waitForText("2 of 5");
    ui.child.process.kill("SIGKILL");
    await ui.waitForText("may or may not have run");
  });
});

test("a guarded call asks on the page", async (t) => {
  const ui = await openTools(t, {
    apps: { enabled: true },
    openclawMcp: { guard: { ask: ["values", "quick"] } },
  });
  const question = ui.page.getByRole("group", { name: "A guard holds" });

  await t.test("with its exact arguments, and Deny runs nothing", async () => {
    await ui.open("values");
    await ui.field("body").fill("a\u200bb");
    await ui.press("Run");
    await question.getByText('Arguments: {"body":"a\\u{200b}b"}').waitFor();
    await assertAccessible(ui.page);
    await ui.press("Deny");
    await ui.waitForText("the user denied this call");
    assert.deepEqual(ui.events(), []);
  });

  await t.test("and runs once it is allowed", async () => {
    await ui.press("Run");
    await ui.press("Allow once");
    await ui.waitForText("received");
    assert.equal(ui.events().length, 1);
  });

  await t.test("also if an App makes it", async () => {
    await ui.run("button_app");
    const app = appFrame(ui.page);
    await app.getByRole("button", { name: "Call" }).click();
    await question.getByText("Client: the server's own App").waitFor();
    assert.equal(ui.events().length, 1);
    await ui.press("Allow once");
    await app.getByText("done at once").waitFor();
  });
});

test("a half-filled form survives changes of the config", async (t) => {
  const ui = await openTools(t);
  await ui.open("values");
  await ui.field("body").fill("half a thought");
  await ui.home.ours("apps", "enable");
  await ui.home.ours("set", "later", '{"command": "x", "enabled": false}');
  await ui.page.locator("#apps-enabled:checked").waitFor();
  await ui.page.locator("#servers").getByText("later").first().waitFor();
  assert.equal(await ui.field("body").inputValue(), "half a thought");

  // The page was loaded before there was a sandbox.
  await ui.run("button_app");
  await appFrame(ui.page).getByRole("button", { name: "Call" }).waitFor();
});
