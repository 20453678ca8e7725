// The dialog that runs a tool: a form for its parameters, its result and its App.
/** @import { AppHost } from "./app-host.js" */
/** @import { Run } from "./app-types.js" */
/** @import { Parameter, Tool } from "./types.js" */
import { announceChange, api } from "./api.js";
import { button, buttonRow, openDialog, runAction } from "./controls.js";
import { create, setChildren } from "./dom.js";
import { notice } from "./notices.js";
import { sendViewPanel } from "./send-view.js";
import { resultElement } from "./tool-result.js";
import { hostView, prepareDialogForApp } from "./views.js";

/**
 * @param {Parameter} parameter
 * @returns {boolean}
 */
function takesJson({ types }) {
  return types.includes("object") || types.includes("array");
}

/**
 * The values to choose from. There are none if the value is typed in.
 * @param {Parameter} parameter
 * @returns {unknown[]}
 */
function choicesOf({ types, choices }) {
  const isBoolean = types.length === 1 && types[0] === "boolean";
  if (isBoolean && choices.length === 0) {
    return [true, false];
  }
  return choices;
}

/**
 * @param {Parameter} parameter
 * @returns {HTMLElement}
 */
function parameterControl(parameter) {
  const { name, required, defaultValue } = parameter;
  const placeholder =
    defaultValue === undefined ? undefined : JSON.stringify(defaultValue);
  const attributes = { name, required, class: "mono", placeholder };
  const choices = choicesOf(parameter);
  if (choices.length > 0) {
    const options = ["", ...choices].map((choice) =>
      create("option", {}, String(choice)),
    );
    return create("select", attributes, ...options);
  }
  return create(takesJson(parameter) ? "textarea" : "input", attributes);
}

/**
 * For example "array, as JSON, optional · The files to read".
 * @param {Parameter} parameter
 * @returns {string}
 */
function describeParameter(parameter) {
  const facts = [];
  if (parameter.types.length > 0) {
    facts.push(parameter.types.join(" or "));
  }
  if (takesJson(parameter)) {
    facts.push("as JSON");
  }
  if (!parameter.required) {
    facts.push("optional");
  }
  const text = facts.join(", ");
  return parameter.description ? `${text} · ${parameter.description}` : text;
}

/**
 * @param {Parameter} parameter
 * @returns {HTMLLabelElement}
 */
function parameterField(parameter) {
  return create(
    "label",
    {},
    `${parameter.name} `,
    create("span", { class: "faint" }, describeParameter(parameter)),
    parameterControl(parameter),
  );
}

/**
 * @param {string} server
 * @param {Tool} tool
 */
export function openRunner(server, tool) {
  /** Cancels the call that is under way. */
  let call = new AbortController();
  /** @type {AppHost | undefined} */
  let host;

  const runButton = create("button", { class: "primary" }, "Run");
  const stopButton = button("Stop", () => call.abort());
  stopButton.hidden = true;
  const output = create("div", { "aria-live": "polite" });
  const form = create(
    "form",
    {},
    create("p", { class: "faint" }, tool.description),
    ...tool.parameters.map(parameterField),
    buttonRow(runButton, stopButton),
  );

  /** @param {Run} run */
  function showRun({ result, view, viewProblem, sandboxOrigin, canLink }) {
    host = view && sandboxOrigin ? hostView(view, sandboxOrigin) : undefined;
    setChildren(
      output,
      host?.element,
      viewProblem && notice("warning", viewProblem),
      resultElement(result),
      view && sendViewPanel(view.descriptor, { canLink }),
    );
  }

  async function runTool() {
    const texts = [...new FormData(form)].filter(([, text]) => text !== "");
    const body = { server, tool: tool.name, texts };
    call = new AbortController();
    stopButton.hidden = false;
    await host?.tearDown();
    setChildren(output);
    try {
      showRun(await api("run", body, call.signal));
    } finally {
      stopButton.hidden = true;
    }
    announceChange();
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    runAction(runButton, runTool, output);
  });
  const dialog = openDialog(`${server} · ${tool.name}`, form, output);
  dialog.addEventListener("close", () => call.abort());
  prepareDialogForApp(dialog, () => host);
}
