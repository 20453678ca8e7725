// Runs a tool that has an App, and uses that App.
import { until } from "../lib/processes.mjs";
import { isFirefox } from "./browser.mjs";

/** The official example server. Its tool `get-time` has an App. */
export const REACT_SERVER = {
  command: "mcp-server-basic-react",
  args: ["--stdio"],
};

const ISO_TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/;

/** The App's frame, which lies inside the sandbox's frame. */
export function appFrame(page) {
  return page.frameLocator("iframe").frameLocator("iframe");
}

export function sandboxUrl(page) {
  return page.locator("iframe").getAttribute("src");
}

/** Runs a tool from the settings page, with these texts in its form. */
export async function runTool({ page, click }, server, tool, fields = {}) {
  await click(`Probe ${server}`);
  await click(`Run ${tool}`);
  for (const [name, value] of Object.entries(fields)) {
    await page.locator(`dialog [name=${name}]`).fill(value);
  }
  await click("Run", page.getByRole("dialog"));
}

/** Asserts that the example App shows a time, and can fetch a newer one. */
export async function assertAppTellsTime(page) {
  const app = appFrame(page);
  const time = app.getByText(ISO_TIME);
  const firstTime = await time.textContent();
  const button = app.getByRole("button", { name: "Get Server Time" });
  if (isFirefox) {
    // A simulated click does not reach this frame if its sandbox is on another site.
    await button.dispatchEvent("click");
  } else {
    await button.click();
  }
  await until(
    async () => (await time.textContent()) !== firstTime,
    "a new time",
  );
}
