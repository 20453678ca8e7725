// The screens Status and Activity: live servers, their logs, and recorded calls.
import assert from "node:assert/strict";
import { test } from "node:test";

import { BINARY, Home } from "../lib/home.mjs";
import { until } from "../lib/processes.mjs";
import { runTool } from "./app.mjs";
import { openUi } from "./page.mjs";
import { NOTES_SERVER, assertUsable, rowOf } from "./screens.mjs";

const SERVERS = {
  notes: NOTES_SERVER,
  broken: { command: "sh", args: ["-c", "echo no database >&2; exit 3"] },
};

async function processIdIn(row) {
  const [, id] = /process (\d+)/.exec(await row.textContent());
  return Number(id);
}

test("without a daemon, Status shows the page's own servers", async (t) => {
  const home = new Home(t).withServers(SERVERS);
  const ui = await openUi(home);
  const notes = rowOf(ui.page, "notes");
  await ui.goTo("Status");
  await rowOf(ui.page, "Daemon").getByText("Not running").waitFor();
  await notes.getByText("Not started").waitFor();

  await ui.goTo("Servers");
  await runTool(ui, "notes", "read");
  await ui.page.getByRole("dialog").getByText("done").waitFor();
  await ui.click("Close");
  await ui.goTo("Status");
  await notes.getByText("Running").waitFor();
  await notes.getByText("For this page").waitFor();

  process.kill(await processIdIn(notes), "SIGKILL");
  await notes.getByText("Failed", { exact: true }).waitFor();
});

test("with a daemon, Status shows the servers of all clients", async (t) => {
  const home = new Home(t).withServers(SERVERS);
  home.onClose(() => home.ours("daemon", "stop"));
  const { page, click, goTo, responseBodies } = await openUi(home);
  const notes = rowOf(page, "notes");
  const log = page.getByRole("log");
  await goTo("Status");

  await t.test("once the page has started it", async () => {
    await click("Start the daemon");
    await rowOf(page, "Daemon").getByText("Running", { exact: true }).waitFor();
    await home.ours("call", "notes", "read");
    await notes.getByText(/In the daemon.* MB/).waitFor();
    const { json } = await home.ours("daemon", "status", "--json");
    const shared = json.servers.find((server) => server.name === "notes");
    assert.deepEqual([await processIdIn(notes)], shared.pids);
  });

  await t.test("with the reason of a failure", async () => {
    await home.run(BINARY, ["call", "broken", "read"]);
    await rowOf(page, "broken")
      .getByText(/Last error.*no database/s)
      .waitFor();
    await log.getByText("no database").first().waitFor();
    await assertUsable(page, "status");
  });

  await t.test("and follows one server's log, as text", async () => {
    await click("Log of notes");
    await home.ours("call", "notes", "erase");
    await log.getByText("<b>erase</b>").waitFor();
    const lines = await log.locator("p").allTextContents();
    assert.deepEqual(
      lines.map((line) => line.slice(line.indexOf("notes"))),
      [
        "notes <b>read</b> with the key ***",
        "notes <b>erase</b> with the key ***",
      ],
    );
    assert.ok(responseBodies.some((body) => body.includes("with the key")));
    assert.ok(responseBodies.every((body) => !body.includes("s3cret")));
  });

  await t.test("and stops a server, and then the daemon", async () => {
    await click("Stop notes");
    await notes.getByText("Not started").waitFor();
    await click("Stop the daemon");
    await rowOf(page, "Daemon").getByText("Not running").waitFor();
    const status = await home.run(BINARY, ["daemon", "status", "--json"]);
    assert.equal(status.json.running, false);
  });
});

test("Activity follows the calls of other clients, newest first", async (t) => {
  const home = new Home(t).withServers({
    notes: NOTES_SERVER,
    archive: NOTES_SERVER,
  });
  const { page, goTo } = await openUi(home);

  /** Waits for rows of the client, the server, the tool and the outcome. */
  async function waitForRows(...expected) {
    const cells = page.locator("#activity-rows td:not(.faint)");
    await until(async () => {
      const texts = await cells.allTextContents();
      return texts.join(" ") === expected.join(" ");
    }, `the rows ${expected}`);
  }

  await goTo("Activity");
  await home.ours("call", "notes", "read");
  await home.run(BINARY, ["call", "archive", "erase", "note=missing"]);
  await waitForRows("call archive erase tool-error", "call notes read ok");
  await assertUsable(page, "activity");

  await page.getByLabel("Show the calls of").selectOption("The last hour");
  await page.getByLabel("Show the calls to").selectOption("notes");
  await waitForRows("call notes read ok");
});
