// The browser that the tests drive: Chromium, or Firefox if BROWSER_NAME says so.
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { after } from "node:test";

const require = createRequire(`${process.env.SUITE_PACKAGES}/`);
const { chromium, firefox } = require("playwright-core");

export const isFirefox = process.env.BROWSER_NAME === "firefox";

/** The path of the first of these programs that is installed. */
function findProgram(...names) {
  const script = names.map((name) => `command -v ${name}`).join(" || ");
  return execFileSync("sh", ["-c", script], { encoding: "utf8" }).trim();
}

function launchChromium() {
  return chromium.launch({
    executablePath:
      process.env.CHROMIUM ?? findProgram("chromium", "google-chrome"),
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      // No name that a test uses leads away from this machine.
      "--host-resolver-rules=MAP * 127.0.0.1",
    ],
  });
}

/** A stock Firefox, which Playwright drives through WebDriver BiDi. */
function launchFirefox() {
  return firefox.launch({
    channel: "moz-firefox",
    executablePath:
      process.env.FIREFOX ?? findProgram("firefox-esr", "firefox"),
    firefoxUserPrefs: {
      // Firefox has no permission for this.
      "dom.events.testing.asyncClipboard": true,
      // The rest turns background networking off.
      "app.normandy.enabled": false,
      "app.update.disabledForTesting": true,
      "browser.region.network.url": "",
      "datareporting.policy.dataSubmissionEnabled": false,
      "dom.push.connection.enabled": false,
      "extensions.update.enabled": false,
      "media.gmp-manager.updateEnabled": false,
      "network.captive-portal-service.enabled": false,
      "network.connectivity-service.enabled": false,
      "network.dns.forceResolve": "127.0.0.1",
      "network.proxy.type": 0,
      "network.trr.mode": 5,
    },
  });
}

export const browser = await (isFirefox ? launchFirefox() : launchChromium());
after(() => browser.close());

/** A new profile, whose pages may use the clipboard. */
export function newContext() {
  return browser.newContext({
    viewport: { width: 1100, height: 900 },
    permissions: isFirefox ? undefined : ["clipboard-read", "clipboard-write"],
  });
}
