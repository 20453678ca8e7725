// The screen "Status": the daemon, and where each server runs.
/** @import { LiveServer, ServerCopy, Status } from "./screen-types.js" */
import { announceChange, api } from "./api.js";
import { button } from "./controls.js";
import { byId, create, setChildren } from "./dom.js";
import { badge, row, showItems } from "./lists.js";
import { notice } from "./notices.js";
import { poll } from "./poll.js";
import { showLogOf } from "./server-log.js";
import { counted } from "./wording.js";

const BYTES_IN_MEGABYTE = 1 << 20;
const STATE_BADGES = {
  running: { level: "good", text: "Running" },
  starting: { level: "warning", text: "Starting" },
  failed: { level: "error", text: "Failed" },
};
const WITH_DAEMON = "It runs each server once for all your clients.";
const WITHOUT_DAEMON =
  "Each client starts its own copy of a server, and only the copies of this " +
  "page are listed below. The daemon runs each server once for all clients.";

const outcomeArea = byId("daemon-outcome", HTMLElement);

async function startDaemon() {
  setChildren(outcomeArea);
  await api("daemon/start", {});
  announceChange();
}

async function stopDaemon() {
  setChildren(outcomeArea);
  await api("daemon/stop", {});
  announceChange();
}

/** @param {string} name */
async function stopServer(name) {
  /** @type {number | null} */
  const stopped = await api("daemon/stop-server", { name });
  const state = stopped ? "has been stopped" : "was not running in the daemon";
  const text = `${name} ${state}, and starts at its next use.`;
  setChildren(outcomeArea, notice("info", text));
  announceChange();
}

/**
 * @param {Pick<Status, "daemon" | "daemonProblem">} status
 * @returns {HTMLLIElement}
 */
function daemonRow({ daemon, daemonProblem }) {
  const title = "Daemon";
  const options = { errorArea: outcomeArea };
  if (daemonProblem) {
    const details = [notice("error", daemonProblem)];
    return row({ title, badges: [badge("Unknown", "error")], details });
  }
  if (!daemon) {
    return row({
      title,
      badges: [badge("Not running")],
      buttons: [button("Start the daemon", startDaemon, options)],
      details: [create("p", { class: "faint" }, WITHOUT_DAEMON)],
    });
  }
  const facts = `${WITH_DAEMON} Process ${daemon.pid}, version ${daemon.version}.`;
  return row({
    title,
    badges: [badge("Running", "good")],
    buttons: [button("Stop the daemon", stopDaemon, options)],
    details: [create("p", { class: "faint" }, facts)],
  });
}

/**
 * @param {ServerCopy} copy
 * @param {string[]} place Where it runs, and for whom.
 * @returns {HTMLElement}
 */
function copyDetails({ pids, memoryBytes, directory, lastError }, place) {
  const facts = [...place];
  if (pids.length > 0) {
    facts.push(`process ${pids.join(", ")}`);
  }
  if (memoryBytes) {
    facts.push(`${Math.ceil(memoryBytes / BYTES_IN_MEGABYTE)} MB`);
  }
  if (directory) {
    facts.push(directory);
  }
  return create(
    "div",
    {},
    create("p", { class: "faint" }, facts.join(" · ")),
    lastError && notice("error", `Last error: ${lastError}`),
  );
}

/**
 * One badge for each state that a copy of the server is in.
 * @param {LiveServer} server
 * @returns {HTMLElement[]}
 */
function stateBadges({ inDaemon, inRuntime }) {
  const copies = inRuntime ? [...inDaemon, inRuntime] : inDaemon;
  const states = new Set(copies.map((copy) => copy.state));
  if (states.size === 0) {
    return [badge("Not started")];
  }
  return Array.from(states, (state) => {
    const { text, level } = STATE_BADGES[state];
    return badge(text, level);
  });
}

/**
 * @param {LiveServer} server
 * @returns {HTMLLIElement}
 */
function serverRow(server) {
  const { name, inDaemon, inRuntime } = server;
  const details = inDaemon.map((copy) =>
    copyDetails(copy, ["In the daemon", counted(copy.clients, "client")]),
  );
  if (inRuntime) {
    details.push(copyDetails(inRuntime, ["For this page"]));
  }
  const isStoppable = inDaemon.some((copy) => copy.state !== "failed");
  const stopButton = button("Stop", () => stopServer(name), {
    name: `Stop ${name}`,
  });
  const logButton = button("Log", () => showLogOf(name), {
    name: `Log of ${name}`,
  });
  return row({
    title: name,
    badges: stateBadges(server),
    buttons: [isStoppable && stopButton, logButton],
    details,
  });
}

/** @param {Status} status */
function showStatus({ servers, ...daemon }) {
  showItems(byId("daemon", HTMLElement), [daemon], daemonRow);
  showItems(byId("live-servers", HTMLElement), servers, serverRow);
}

poll("status", showStatus, { screen: "status" });
