// The config that most tests of the settings page start from.
import assert from "node:assert/strict";

import { CONFIG, Home } from "../lib/home.mjs";
import { until } from "../lib/processes.mjs";

/** A server name that breaks a page or a shell that does not treat it as text. */
export const HOSTILE_NAME = `a'b"<img src=x onerror=alert(1)> $(x)`;

/** Every secret in it contains "s3cret". The last server leaves a file if it starts. */
export const CONFIG_TEXT = `// My settings
{
  mcp: {
    servers: {
      // Remembers things
      memory: {
        command: 'mcp-server-memory',
        env: { NOTE: 'plain-s3cret' },
        toolFilter: { exclude: ['delete_*'] },
      },
      tracker: {
        url: 'https://tracker.example/mcp?key=url-s3cret',
        transport: 'streamable-http',
        headers: { Authorization: 'Bearer header-s3cret' },
      },
      ${JSON.stringify(HOSTILE_NAME)}: {
        command: 'touch',
        args: ['started', '--token', 'arg-s3cret'],
      },
    },
  },
}
`;

export function homeWithServers(t) {
  return new Home(t).write(CONFIG, CONFIG_TEXT);
}

/** The servers in the config file, with their secrets. */
export async function savedServers(home) {
  const list = await home.ours("list", "--json", "--reveal");
  return list.json;
}

/** Asserts that neither the page nor its dialog scrolls sideways on a phone. */
export async function assertFitsPhone(page) {
  await page.setViewportSize({ width: 375, height: 800 });
  const tooWide = await page
    .locator("html, dialog[open]")
    .evaluateAll((elements) =>
      elements
        .filter((element) => element.scrollWidth > element.clientWidth)
        .map((element) => element.tagName),
    );
  assert.deepEqual(tooWide, []);
}

/** Saves, in the editor, what `change` makes of the servers that it shows. */
export async function editServers({ page, goTo, click, waitForText }, change) {
  await goTo("Config");
  const editor = page.locator("#editor");
  const section = JSON.parse(
    await until(() => editor.inputValue(), "the text"),
  );
  section.servers = change(section.servers);
  await editor.fill(JSON.stringify(section, null, 2));
  await click("Save");
  await waitForText(/^Saved\.$/);
}
