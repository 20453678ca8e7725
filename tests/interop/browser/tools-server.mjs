// A server with a tool for each thing that the page has to ask or show. It
// writes each call, answer and cancellation to events.jsonl.
import { appendFileSync } from "node:fs";

import { ask, notify, serve, text } from "../lib/fixtures/stdio.mjs";

const LONG_NUMBER = JSON.rawJSON("12345678901234567891");
const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/** One second of silence, at 8,000 samples of a byte each. */
function silentWave() {
  const rate = 8000;
  const file = Buffer.alloc(44 + rate, 128);
  file.write("RIFF", 0);
  file.writeUInt32LE(file.length - 8, 4);
  file.write("WAVEfmt ", 8);
  file.writeUInt32LE(16, 16);
  file.writeUInt16LE(1, 20);
  file.writeUInt16LE(1, 22);
  file.writeUInt32LE(rate, 24);
  file.writeUInt32LE(rate, 28);
  file.writeUInt16LE(1, 32);
  file.writeUInt16LE(8, 34);
  file.write("data", 36);
  file.writeUInt32LE(rate, 40);
  return file.toString("base64");
}

function record(event) {
  appendFileSync("events.jsonl", `${JSON.stringify(event)}\n`);
}

async function askAndRecord(question) {
  const answer = await ask("elicitation/create", question);
  record({ answer });
  return text(`the user said ${answer.action}`);
}

const ORDER_FORM = {
  type: "object",
  required: ["count"],
  properties: {
    count: { type: "integer" },
    size: { type: "string", enum: ["small", "large"], default: "small" },
    extras: {
      type: "array",
      items: {
        anyOf: [
          { const: "m", title: "Milk" },
          { const: "s", title: "Sugar" },
        ],
      },
    },
  },
};

/** An App. Its source is sent to the browser, so it uses nothing from outside. */
function buttonApp() {
  const output = document.querySelector("output");
  document.querySelector("button").addEventListener("click", () => {
    const params = { name: "quick" };
    const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params };
    parent.postMessage(request, "*");
  });
  addEventListener("message", ({ data }) => {
    output.textContent = data.error?.message ?? data.result.content[0].text;
  });
}

// The origin that the listing declares, and one that nothing declares.
const [listedOrigin, undeclaredOrigin] = process.argv.slice(2);

const APPS = {
  "ui://button": `<button>Call</button><output></output><script>(${buttonApp})()</script>`,
  "ui://eval": `<!doctype html><body><script>document.body.append(eval("6 * 7"))</script>`,
  "ui://images": `<img src="${listedOrigin}/a.png"><img src="${undeclaredOrigin}/b.png">`,
};

const TOOLS = {
  values: {
    required: ["body"],
    properties: {
      body: { type: "string" },
      note: { type: "string" },
      maybe: { type: ["string", "null"] },
      count: { type: "integer" },
      level: { enum: ["", 1, "1", null] },
      // A field of this name hides a method of its form.
      addEventListener: { type: "boolean" },
    },
    run: () => text("received"),
  },
  quick: { run: () => text("done at once") },
  slow: {
    run({ progressToken }) {
      const report = { progress: 2, total: 5, message: "<b>Sorting</b>" };
      notify("progress", { progressToken, ...report });
      return new Promise(() => {});
    },
  },
  order: {
    run: () =>
      askAndRecord({ message: "How many?", requestedSchema: ORDER_FORM }),
  },
  visit: {
    run: () =>
      askAndRecord({
        mode: "url",
        message: "Confirm it there.",
        url: "https://shop.example/confirm",
        elicitationId: "1",
      }),
  },
  both: {
    run: () => ({ ...text("A summary"), structuredContent: { rows: [] } }),
  },
  structured: {
    run: () => ({
      content: [],
      structuredContent: { id: LONG_NUMBER, data: 'a "b", {c}' },
    }),
  },
  blocks: {
    run: () => ({
      content: [
        { type: "image", mimeType: "image/png", data: PIXEL },
        { type: "audio", mimeType: "audio/wav", data: silentWave() },
        { type: "resource", resource: { uri: "note://a", text: "<i>A</i>" } },
        { type: "resource", resource: { uri: "note://b.bin", blob: "AAE=" } },
        { type: "resource_link", uri: "note://c", name: "The third note" },
        { type: "resource_link", uri: "javascript:alert(1)", name: "A trap" },
        { type: "hologram", data: "kept" },
        null,
      ],
    }),
  },
  button_app: { app: "ui://button", run: () => text("shown") },
  eval_app: { app: "ui://eval", run: () => text("shown") },
  images_app: { app: "ui://images", run: () => text("shown") },
};

function listTools() {
  const tools = Object.entries(TOOLS).map(([name, tool]) => {
    const { properties, required, app } = tool;
    const inputSchema = { type: "object", properties, required };
    return { name, inputSchema, _meta: { ui: { resourceUri: app } } };
  });
  return { tools };
}

function callTool({ name, arguments: values, _meta }) {
  record({ call: name, values });
  return TOOLS[name].run(_meta);
}

function listResources() {
  const _meta = { ui: { csp: { resourceDomains: [listedOrigin] } } };
  return { resources: [{ uri: "ui://images", name: "images", _meta }] };
}

function readResource({ uri }) {
  if (uri in APPS) {
    const mimeType = "text/html;profile=mcp-app";
    return { contents: [{ uri, mimeType, text: APPS[uri] }] };
  }
  return { contents: [{ uri, text: `The text of ${uri}` }] };
}

serve(
  { tools: {}, resources: {} },
  {
    "tools/list": listTools,
    "tools/call": callTool,
    "resources/list": listResources,
    "resources/templates/list": () => ({ resourceTemplates: [] }),
    "resources/read": readResource,
    "notifications/cancelled": () => record({ cancelled: true }),
  },
);
