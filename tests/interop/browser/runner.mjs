// The dialog that runs a tool, on the tools of tools-server.mjs.
import { join } from "node:path";

import { CONFIG, Home } from "../lib/home.mjs";
import { openUi } from "./page.mjs";

const SERVER_SCRIPT = join(import.meta.dirname, "tools-server.mjs");

/** Opens the page with the tools of the server "tools" listed. */
export async function openTools(t, { args = [], apps, openclawMcp } = {}) {
  const tools = {
    command: "node",
    args: [SERVER_SCRIPT, ...args],
    openclawMcp,
  };
  const home = new Home(t)
    .write(CONFIG, { mcp: { apps, servers: { tools } } })
    .write("events.jsonl", "");
  const ui = await openUi(home);
  const dialog = ui.page.getByRole("dialog");
  await ui.click("Probe tools");

  /** From the keyboard, since two clicks in one place may be a double click. */
  function press(name, within = dialog) {
    const options = { name, exact: true, disabled: false };
    const button = within.getByRole("button", options);
    return button.and(ui.page.locator(":not([aria-busy])")).press("Enter");
  }

  async function closeDialog() {
    if (await dialog.isVisible()) {
      await ui.page.keyboard.press("Escape");
      await ui.page.locator("dialog.run").waitFor({ state: "detached" });
    }
  }

  /** Opens a tool's form, and empties the record of the server's events. */
  async function open(tool) {
    await closeDialog();
    home.write("events.jsonl", "");
    await press(`Run ${tool}`, ui.page);
    await dialog.waitFor();
  }

  async function run(tool) {
    await open(tool);
    await press("Run");
  }

  /** What the server has recorded since the tool's form was opened. */
  function events() {
    const lines = home.read("events.jsonl").split("\n");
    return lines.slice(0, -1).map((line) => JSON.parse(line));
  }

  function field(name) {
    return dialog.locator(`[name=${name}]`);
  }

  return { ...ui, home, dialog, press, closeDialog, open, run, events, field };
}
