// Runs a tool from a form, and shows its result and its App.
/** @import { Block, Conversation, Descriptor, Parameter, Run, Tool, ToolResult, View } from './types.js' */
import { api } from "./api.js";
import { AppHost } from "./app-host.js";
import {
  announceChange,
  busy,
  button,
  dialog,
  fill,
  h,
  notice,
} from "./dom.js";

/** The Apps on show, by the id of their view. @type {Map<string, { host: AppHost, since: number }>} */
const hosts = new Map();

/** Ends the Apps whose leases were gone at the time `asked`. @param {string[]} liveViews @param {number} asked */
export function closeEndedViews(liveViews, asked) {
  for (const [id, { host, since }] of hosts) {
    if (since > asked || liveViews.includes(id)) continue;
    host.close(
      "This view has ended: its ten minutes are over, or Apps were turned off.",
    );
    hosts.delete(id);
  }
}

/** @param {View} view @param {string} sandboxOrigin */
function hostFor(view, sandboxOrigin) {
  const host = new AppHost(view, sandboxOrigin, (method, params, signal) =>
    api("views/request", { id: view.id, method, params }, signal),
  );
  hosts.set(view.id, { host, since: performance.now() });
  return host;
}

/** Gives the dialog's App its moment to clean up. @param {HTMLDialogElement} box @param {() => AppHost | undefined} current */
function tearDownOnClose(box, current) {
  box.classList.add("wide");
  box.addEventListener("close", () => current()?.close());
  box.addEventListener("cancel", (event) => {
    event.preventDefault();
    Promise.resolve(current()?.tearDown()).then(() => box.close());
  });
}

/** @param {Parameter} parameter */
function field({ name, description, required, types, choices, defaultValue }) {
  const options =
    choices.length || String(types) !== "boolean" ? choices : [true, false];
  const attributes = {
    name,
    required,
    class: "mono",
    placeholder:
      defaultValue === undefined ? undefined : JSON.stringify(defaultValue),
  };
  const option = (/** @type {unknown} */ choice) =>
    h("option", {}, String(choice));
  const isJson = types.includes("object") || types.includes("array");
  const control = options.length
    ? h("select", attributes, option(""), ...options.map(option))
    : h(isJson ? "textarea" : "input", attributes);
  const about = [
    types.join(" or "),
    isJson && "as JSON",
    !required && "optional",
  ]
    .filter(Boolean)
    .join(", ");
  return h(
    "label",
    {},
    `${name} `,
    h(
      "span",
      { class: "faint" },
      `${about}${description && ` · ${description}`}`,
    ),
    control,
  );
}

/** @param {Block} block */
function blockElement(block) {
  if (
    block.type === "image" &&
    /^image\/(png|jpeg|gif|webp)$/.test(block.mimeType ?? "")
  ) {
    return h("img", {
      src: `data:${block.mimeType};base64,${block.data}`,
      alt: "An image from the tool",
    });
  }
  return h(
    "pre",
    { tabindex: "0" },
    block.text ??
      JSON.stringify(
        block,
        (key, value) => (key === "data" || key === "blob" ? "(binary)" : value),
        2,
      ),
  );
}

/** @param {ToolResult} result */
function resultElement({ content, structuredContent, isError }) {
  const blocks =
    Array.isArray(content) && content.length
      ? content
      : [
          {
            type: "text",
            text: JSON.stringify(structuredContent ?? "No content", null, 2),
          },
        ];
  return h(
    "div",
    { class: "result" },
    isError
      ? notice("error", "The tool reported an error.")
      : h("h3", {}, "Result"),
    ...blocks.map(blockElement),
  );
}

/** @param {View} view @param {boolean} canLink */
function sender({ descriptor }, canLink) {
  const [area, status] = [
    h("div", { class: "extra" }),
    h("div", { role: "status" }),
  ];
  const report = (/** @type {Element} */ failure) => fill(status, failure);
  async function choose() {
    /** @type {Conversation[]} */
    const conversations = await api("conversations");
    if (!conversations.length)
      return void fill(
        status,
        notice("info", "The Gateway has no conversation yet."),
      );
    const target = h(
      "select",
      {},
      ...conversations.map((c) =>
        h(
          "option",
          { value: c.sessionKey },
          `${c.label ?? c.displayName ?? c.sessionKey} (${c.channel})`,
        ),
      ),
    );
    const text = h("input", { value: `Here is ${descriptor.tool}.` });
    async function deliver() {
      /** @type {{ hasLink: boolean }} */
      const { hasLink } = await api("views/send", {
        toolCallId: descriptor.toolCallId,
        sessionKey: target.value,
        text: text.value,
      });
      fill(
        status,
        hasLink
          ? notice("good", "Sent. Its link works for two minutes.")
          : notice("warning", "Sent, without a link."),
      );
    }
    const warning =
      !canLink &&
      notice(
        "warning",
        "Only the text will be sent. A link needs `ui --public-origin`.",
      );
    fill(status);
    fill(
      area,
      warning,
      h("label", {}, "Conversation", target),
      h("label", {}, "Message", text),
      h(
        "div",
        { class: "actions" },
        button("Send", deliver, { class: "primary", report }),
      ),
      status,
    );
    target.focus();
  }
  return fill(
    area,
    h(
      "div",
      { class: "actions" },
      button("Send to conversation", choose, { report }),
    ),
    status,
  );
}

/** @param {string} server @param {Tool} tool */
export function openRunner(server, tool) {
  const [start, output] = [
    h("button", { class: "primary" }, "Run"),
    h("div", { "aria-live": "polite" }),
  ];
  let call = new AbortController();
  /** @type {AppHost | undefined} */
  let host;
  const stop = Object.assign(
    button("Stop", () => call.abort()),
    { hidden: true },
  );
  const form = h(
    "form",
    {},
    h("p", { class: "faint" }, tool.description),
    ...tool.parameters.map(field),
    h("div", { class: "actions" }, start, stop),
  );

  async function run() {
    const texts = [...new FormData(form)].filter(([, text]) => text !== "");
    [call, stop.hidden] = [new AbortController(), false];
    await host?.tearDown();
    fill(output);
    /** @type {Run} */
    const { result, view, viewProblem, sandboxOrigin, canLink } = await api(
      "run",
      { server, tool: tool.name, texts },
      call.signal,
    ).finally(() => (stop.hidden = true));
    host = view && sandboxOrigin ? hostFor(view, sandboxOrigin) : undefined;
    fill(
      output,
      host?.element,
      viewProblem && notice("warning", viewProblem),
      resultElement(result),
      view && sender(view, canLink),
    );
    announceChange();
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    busy(start, run, (failure) => fill(output, failure));
  });
  const box = dialog(`${server} · ${tool.name}`, form, output);
  box.addEventListener("close", () => call.abort());
  tearDownOnClose(box, () => host);
}

/** @param {Descriptor} recorded */
export async function reopen({ server, tool, toolCallId }) {
  /** @type {{ view: View, sandboxOrigin: string }} */
  const { view, sandboxOrigin } = await api("views/rebuild", {
    id: toolCallId,
  });
  const host = hostFor(view, sandboxOrigin);
  tearDownOnClose(
    dialog(
      `${server} · ${tool}`,
      notice("info", "Read-only. Run the tool again to use it."),
      host.element,
    ),
    () => host,
  );
}
