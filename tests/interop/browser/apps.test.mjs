// MCP Apps in a real browser.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { CONFIG, Home } from "../lib/home.mjs";
import { serve } from "../lib/lab/http.mjs";
import { acceptsConnections, until } from "../lib/processes.mjs";
import {
  REACT_SERVER,
  appFrame,
  assertAppTellsTime,
  runTool,
  sandboxUrl,
} from "./app.mjs";
import { assertAccessible, openUi, saveScreenshot } from "./page.mjs";
import { openTools } from "./runner.mjs";

const VIEW_RECORD = ".openclaw/openclaw-mcp/app-views.json";

test("the official example App", async (t) => {
  const home = new Home(t).withServers({ react: REACT_SERVER });
  await home.ours("apps", "enable");
  let ui = await openUi(home);

  await t.test("renders, and calls its tool", async () => {
    await runTool(ui, "react", "get-time");
    await assertAppTellsTime(ui.page);
    await saveScreenshot(ui.page, "app");
  });

  await t.test(
    "can be served by a program, on the released route",
    async () => {
      const answer = await ui.page.evaluate(async () => {
        const { api } = await import("/assets/api.js");
        const { liveViews } = await api("state");
        return api("views/request", { id: liveViews[0], method: "tools/list" });
      });
      assert.equal(answer.tools[0].name, "get-time");
    },
  );

  await t.test("is recorded in a private file, without its data", () => {
    assert.equal(home.permissions(VIEW_RECORD), 0o600);
    const [view] = JSON.parse(home.read(VIEW_RECORD)).views;
    const fields = ["server", "tool", "resourceUri", "toolCallId"];
    assert.deepEqual(Object.keys(view), fields);
  });

  await t.test("opens again with its result, and still works", async () => {
    const resultText = ui.page.locator(".result pre").first();
    const result = await resultText.textContent();
    await ui.click("Close");
    await ui.click("react · get-time");
    assert.equal(await resultText.textContent(), result);
    await appFrame(ui.page).getByText(result).waitFor();
    await assertAppTellsTime(ui.page);
    await assertAccessible(ui.page);
  });

  await t.test("offers a new run after a restart", async () => {
    await ui.child.stop();
    ui = await openUi(home);
    await ui.click("react · get-time");
    await ui.waitForText("The result of this run is gone");
    assert.equal(await ui.page.locator("iframe").count(), 0);
    await ui.click("Run it again");
    await ui.click("Run", ui.page.getByRole("dialog"));
    await assertAppTellsTime(ui.page);
  });

  await t.test("runs on an origin that has no API", async () => {
    const url = new URL("/api/state", await sandboxUrl(ui.page));
    const response = await fetch(url);
    assert.equal(response.status, 404);
  });

  await t.test("ends, with its sandbox, when Apps are turned off", async () => {
    const { port } = new URL(await sandboxUrl(ui.page));
    assert.ok(await acceptsConnections(port));
    await home.ours("apps", "disable");
    await ui.waitForText("This view has ended");
    await until(
      async () => !(await acceptsConnections(port)),
      "the sandbox to close",
    );
  });
});

test("an App", async (t) => {
  const reachedPaths = [];
  const [listed, undeclared] = await Promise.all(
    [0, 1].map(() => serve(({ pathname }) => reachedPaths.push(pathname))),
  );
  t.after(() => Promise.all([listed.close(), undeclared.close()]));
  const ui = await openTools(t, { args: [listed.url, undeclared.url] });

  await t.test("can be turned on from its run", async () => {
    await ui.run("eval_app");
    await ui.press("Turn on Apps");
    await ui.waitForText("Apps are on");
    assert.equal(JSON.parse(ui.home.read(CONFIG)).mcp.apps.enabled, true);
  });

  await t.test("that calls eval has the page say so", async () => {
    await ui.press("Run");
    await ui.waitForText("The sandbox blocked running text as code (eval)");
    await ui.waitForText(/The App failed: .*EvalError/);
    await assertAccessible(ui.page);
  });

  await t.test("gets the origins of its listing, and no other", async () => {
    await ui.run("images_app");
    const blocked = ui.dialog.getByText("The sandbox blocked an image");
    assert.ok((await blocked.textContent()).includes(undeclared.url));
    await until(() => reachedPaths.length > 0, "the declared image");
    assert.deepEqual(reachedPaths, ["/a.png"]);
  });

  await t.test("can be turned off on the page", async () => {
    await ui.closeDialog();
    await ui.page.getByLabel("Show a tool's App").uncheck();
    await until(
      () => JSON.parse(ui.home.read(CONFIG)).mcp.apps.enabled === false,
      "the setting",
    );
  });
});

test("a hostile App gets only what it declared and what is meant for it", async (t) => {
  const home = new Home(t);
  const reachedOrigins = [];
  async function startOrigin(name) {
    const server = await serve(() => reachedOrigins.push(name));
    t.after(server.close);
    return server.url;
  }
  const declared = await startOrigin("declared");
  const undeclared = await startOrigin("undeclared");
  const script = join(import.meta.dirname, "hostile-app.mjs");
  const servers = {
    hostile: {
      command: "node",
      args: [script, declared, undeclared],
      toolFilter: { exclude: ["filtered"] },
    },
    other: { command: "mcp-server-everything" },
  };
  home.write(CONFIG, { mcp: { apps: { enabled: true }, servers } });

  const ui = await openUi(home);
  await runTool(ui, "hostile", "show", { ui: ui.origin, declared, undeclared });
  const report = appFrame(ui.page).getByText(/^succeeded/);
  assert.equal(await report.textContent(), "succeeded: declared for_apps.");
  assert.deepEqual(reachedOrigins, ["declared"]);

  // The App's last act is a call that never ends. Closing the App cancels it.
  await until(() => existsSync(home.path("begun")), "the endless call");
  await ui.click("Close");
  await until(
    () => existsSync(home.path("cancelled")),
    "the cancellation to reach the server",
  );
});
