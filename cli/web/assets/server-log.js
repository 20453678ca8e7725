// The log on the screen "Status". It follows what servers print.
/** @import { LogLine } from "./screen-types.js" */
/** @import { State } from "./types.js" */
import { byId, create, setChildren } from "./dom.js";
import { showOptions } from "./lists.js";
import { poll, refreshNow } from "./poll.js";
import { timeElement } from "./wording.js";

const MAX_LINES = 2000;
/** A reader who is this near to the end is taken along to new lines. */
const END_MARGIN_PIXELS = 20;

const log = byId("log", HTMLElement);
const serverSelect = byId("log-server", HTMLSelectElement);

/** The id of the last line that is shown. */
let lastId = 0;

/**
 * @param {LogLine} line
 * @returns {HTMLElement}
 */
function lineElement({ time, server, text }) {
  const name = create("strong", {}, server);
  return create("p", {}, timeElement(time), " ", name, " ", text);
}

/** @param {LogLine[]} lines */
function appendLines(lines) {
  const lastLine = lines.at(-1);
  if (!lastLine) {
    return;
  }
  lastId = lastLine.id;
  const pixelsBelow = log.scrollHeight - log.scrollTop - log.clientHeight;
  log.append(...lines.map(lineElement));
  while (log.childElementCount > MAX_LINES) {
    log.firstElementChild?.remove();
  }
  if (pixelsBelow < END_MARGIN_PIXELS) {
    log.scrollTop = log.scrollHeight;
  }
}

function restartLog() {
  lastId = 0;
  setChildren(log);
  refreshNow("logs");
}

/** @param {string} server */
export function showLogOf(server) {
  serverSelect.value = server;
  restartLog();
  serverSelect.focus({ preventScroll: true });
  serverSelect.scrollIntoView();
}

/** @param {State} state */
function offerServers({ servers }) {
  const names = servers.map((server) => server.name);
  showOptions(serverSelect, names);
}

serverSelect.addEventListener("change", restartLog);
poll("state", offerServers);
poll("logs", appendLines, {
  screen: "status",
  body: () => ({ server: serverSelect.value || undefined, afterId: lastId }),
});
