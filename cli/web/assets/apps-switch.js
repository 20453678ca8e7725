// Turns MCP Apps on and off.
/** @import { State } from "./types.js" */
import { announceChange, api } from "./api.js";
import { button, buttonRow, runAction } from "./controls.js";
import { byId, create, setChildren } from "./dom.js";
import { notice } from "./notices.js";
import { poll } from "./poll.js";

const checkbox = byId("apps-enabled", HTMLInputElement);

let areAppsOn = false;
/** When the page last changed the setting. An older state does not know of it. */
let changedAt = 0;

/** @param {boolean} enabled */
async function switchApps(enabled) {
  try {
    await api("apps/enable", { enabled });
    areAppsOn = enabled;
  } finally {
    changedAt = performance.now();
    checkbox.checked = areAppsOn;
    announceChange();
  }
}

/**
 * @param {State} state
 * @param {number} requestedAt
 */
function followState({ appsEnabled }, requestedAt) {
  if (requestedAt >= changedAt && !checkbox.ariaBusy) {
    areAppsOn = appsEnabled;
    checkbox.checked = appsEnabled;
  }
}

/**
 * Says why a tool's App is not shown. While Apps are off, it offers to turn
 * them on.
 * @param {string} problem
 * @returns {HTMLElement}
 */
export function viewProblemElement(problem) {
  if (areAppsOn) {
    return notice("warning", problem);
  }
  const status = create("div", { role: "status" });

  async function turnOn() {
    await switchApps(true);
    const text = "Apps are on. Run the tool again to see its App.";
    setChildren(status, notice("good", text));
  }

  setChildren(status, notice("info", "This tool has an App. Apps are off."));
  const turnOnButton = button("Turn on Apps", turnOn, { errorArea: status });
  return create("div", {}, status, buttonRow(turnOnButton));
}

checkbox.addEventListener("change", () => {
  runAction(checkbox, () => switchApps(checkbox.checked));
});
poll("state", followState);
