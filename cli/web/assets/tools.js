// A probed server's tools, each with a checkbox that edits the filter.
/** @import { Inspection, Tool } from './types.js' */
import { api } from "./api.js";
import { announceChange, busy, button, h, notice, toast } from "./dom.js";
import { openRunner } from "./run.js";

/** Each change reads the filter and writes it back, so they go one at a time. @type {Promise<unknown>} */
let lastChange = Promise.resolve();

/** @template T @param {() => Promise<T>} work */
function inTurn(work) {
  const outcome = lastChange.then(work);
  lastChange = outcome.catch(() => {});
  return outcome;
}

/** @param {string} server @param {Tool} tool */
function toolItem(server, tool) {
  const box = h("input", { type: "checkbox" });
  const run = button("Run", () => openRunner(server, tool), {
    class: "quiet",
    name: `Run ${tool.name}`,
  });
  let isChanging = false;
  function showState(allowed = tool.allowed) {
    if (isChanging) return;
    box.checked = tool.allowed = allowed;
    Object.assign(run, { disabled: !allowed, hidden: tool.appOnly });
  }
  async function change() {
    const enabled = box.checked;
    isChanging = true;
    try {
      /** @type {string[]} */
      const warnings = await inTurn(() =>
        api("servers/offer-tool", { name: server, tool: tool.name, enabled }),
      );
      tool.allowed = enabled;
      if (warnings.length) toast(notice("warning", warnings.join(" ")));
    } finally {
      isChanging = false;
      showState();
      announceChange();
    }
  }
  box.addEventListener("change", () => busy(box, change));
  showState();
  const kind = (tool.appOnly && "for Apps only") || (tool.hasApp && "App");
  const label = h(
    "label",
    { class: "check" },
    box,
    h("span", { class: "mono" }, tool.name),
    kind && h("span", { class: "badge" }, kind),
  );
  const description = h(
    "p",
    { class: "faint" },
    tool.description.trim().split("\n")[0].slice(0, 240),
  );
  return {
    element: h("li", {}, h("div", {}, label, description), run),
    showState,
  };
}

/** Starts the server. @param {string} server */
export async function toolList(server) {
  /** @type {Inspection} */
  const { tools, warnings } = await api("servers/probe", { name: server });
  const summary = notice(
    "good",
    `It answered, with ${tools.length} ${tools.length === 1 ? "tool" : "tools"}. Agents get those that are ticked.`,
  );
  const items = new Map(
    tools.map((tool) => [tool.name, toolItem(server, tool)]),
  );
  const list = h(
    "ul",
    { class: "tools" },
    ...[...items.values()].map((item) => item.element),
  );
  /** A server that no longer answers has no ticks to correct. */
  const followFilter = () =>
    inTurn(async () => {
      /** @type {Inspection} */
      const now = await api("servers/probe", { name: server });
      now.tools.forEach((tool) =>
        items.get(tool.name)?.showState(tool.allowed),
      );
    }).catch(() => {});
  return {
    element: h(
      "div",
      {},
      summary,
      ...warnings.map((warning) => notice("warning", warning)),
      list,
    ),
    followFilter,
  };
}
