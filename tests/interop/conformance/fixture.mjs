// The server that the conformance suite expects, by its fixed names. It runs behind our proxy.
import { setTimeout as sleep } from "node:timers/promises";

import {
  ask,
  failure,
  isStateless,
  notify,
  serve,
  text,
} from "../lib/fixtures/stdio.mjs";

const BYTES = btoa("a few bytes");
const image = { type: "image", data: BYTES, mimeType: "image/png" };
const embedded = (uri) => ({
  type: "resource",
  resource: {
    uri,
    mimeType: "text/plain",
    text: "Embedded resource content for testing.",
  },
});
const said = (...contents) => ({
  messages: contents.map((content) => ({
    role: "user",
    content: content.type ? content : text(content).content[0],
  })),
});
const capabilitiesOf = (params) =>
  params._meta?.["io.modelcontextprotocol/clientCapabilities"] ?? {};

const form = (properties) => ({
  method: "elicitation/create",
  params: {
    message: "Fill this in.",
    requestedSchema: { type: "object", properties },
  },
});
const field = (name, type = "string") => form({ [name]: { type } });
const sampling = {
  method: "sampling/createMessage",
  params: { messages: said("Say something.").messages, maxTokens: 50 },
};
const roots = { method: "roots/list", params: {} };
const relayed = (question) => async () =>
  text(JSON.stringify(await ask(question.method, question.params)));
const titled = [1, 2, 3].map((n) => ({
  const: `value${n}`,
  title: `Choice ${n}`,
}));
const options = ["option1", "option2", "option3"];

async function paced(steps) {
  for (const step of steps) await sleep(50, step());
  return text("Done.");
}

/** Asks for each round's input in turn, under a state that names the round. */
const needing =
  (rounds, finish = (answers) => text(`state-ok ${JSON.stringify(answers)}`)) =>
  ({ requestState, inputResponses }) => {
    if (requestState !== undefined && !/^round-\d$/.test(requestState))
      throw failure(-32602, "The state was tampered with.");
    const round = Number(requestState?.at(-1) ?? 0);
    const isAnswered = Object.keys(rounds[round]).every(
      (key) => inputResponses?.[key]?.constructor === Object,
    );
    const next = round + Number(isAnswered);
    return rounds[next]
      ? {
          resultType: "input_required",
          inputRequests: rounds[next],
          requestState: `round-${next}`,
        }
      : finish(inputResponses);
  };

const logging = () =>
  paced(
    ["started", "processing", "completed"].map(
      (data) => () => notify("message", { level: "info", data }),
    ),
  );

const tools = {
  test_simple_text: () => text("This is a simple text response for testing."),
  test_image_content: () => ({ content: [image] }),
  test_audio_content: () => ({
    content: [{ type: "audio", data: BYTES, mimeType: "audio/wav" }],
  }),
  test_embedded_resource: () => ({
    content: [embedded("test://embedded-resource")],
  }),
  test_multiple_content_types: () => ({
    content: [
      ...text("Mixed").content,
      image,
      embedded("test://mixed-content-resource"),
    ],
  }),
  test_error_handling: () => ({
    ...text("This tool fails on purpose."),
    isError: true,
  }),
  test_tool_with_logging: logging,
  test_logging_tool: logging,
  test_tool_with_progress: ({ _meta }) =>
    paced(
      [0, 50, 100].map(
        (progress) => () =>
          notify("progress", {
            progressToken: _meta?.progressToken,
            progress,
            total: 100,
          }),
      ),
    ),
  test_sampling: relayed(sampling),
  test_elicitation: relayed(
    form({ username: { type: "string" }, email: { type: "string" } }),
  ),
  test_elicitation_sep1034_defaults: relayed(
    form({
      name: { type: "string", default: "John Doe" },
      age: { type: "integer", default: 30 },
      score: { type: "number", default: 95.5 },
      status: {
        type: "string",
        enum: ["active", "inactive", "pending"],
        default: "active",
      },
      verified: { type: "boolean", default: true },
    }),
  ),
  test_elicitation_sep1330_enums: relayed(
    form({
      untitledSingle: { type: "string", enum: options },
      titledSingle: { type: "string", oneOf: titled },
      legacyEnum: {
        type: "string",
        enum: ["opt1", "opt2", "opt3"],
        enumNames: ["One", "Two", "Three"],
      },
      untitledMulti: {
        type: "array",
        items: { type: "string", enum: options },
      },
      titledMulti: { type: "array", items: { anyOf: titled } },
    }),
  ),
  test_missing_capability(params) {
    if (!capabilitiesOf(params).sampling)
      throw failure(-32021, "Sampling is needed.", {
        requiredCapabilities: { sampling: {} },
      });
    return text("Done.");
  },
  test_trigger_tool_change: () => paced([() => notify("tools/list_changed")]),
  test_trigger_prompt_change: () =>
    paced([() => notify("prompts/list_changed")]),
  test_streaming_elicitation: needing([{ answer: field("name") }]),
  test_input_required_result_elicitation: needing([
    { user_name: field("name") },
  ]),
  test_input_required_result_sampling: needing([
    { capital_question: sampling },
  ]),
  test_input_required_result_list_roots: needing([{ client_roots: roots }]),
  test_input_required_result_request_state: needing([
    { confirm: field("ok", "boolean") },
  ]),
  test_input_required_result_tampered_state: needing([
    { confirm: field("ok", "boolean") },
  ]),
  test_input_required_result_multiple_inputs: needing([
    { user_name: field("name"), greeting: sampling, client_roots: roots },
  ]),
  test_input_required_result_multi_round: needing([
    { step1: field("name") },
    { step2: field("color") },
  ]),
  test_input_required_result_capabilities: (params) =>
    needing([
      capabilitiesOf(params).elicitation
        ? { name: field("name") }
        : { greeting: sampling },
    ])(params),
};

const prompts = {
  test_simple_prompt: () => said("This is a simple prompt for testing."),
  test_prompt_with_arguments: ({ arguments: { arg1, arg2 } }) =>
    said(`Prompt with arguments: arg1='${arg1}', arg2='${arg2}'`),
  test_prompt_with_embedded_resource: (params) =>
    said(embedded(params.arguments.resourceUri), "Process it."),
  test_prompt_with_image: () => said(image, "Describe it."),
  test_input_required_result_prompt: needing(
    [{ user_context: field("context") }],
    () => said("With context."),
  ),
};

const resources = {
  "test://static-text": { mimeType: "text/plain", text: "Static text." },
  "test://static-binary": { mimeType: "image/png", blob: BYTES },
};
const described = (table, more) =>
  Object.keys(table).map((name) => ({
    name,
    description: `The fixture's ${name}.`,
    ...more?.(name),
  }));

function read({ uri }) {
  const [, id] = /^test:\/\/template\/(.+)\/data$/.exec(uri) ?? [];
  const content = id
    ? { mimeType: "application/json", text: JSON.stringify({ id }) }
    : resources[uri];
  if (!content)
    throw failure(isStateless ? -32602 : -32002, "Resource not found", { uri });
  return { contents: [{ uri, ...content }] };
}

serve(
  {
    tools: { listChanged: true },
    prompts: { listChanged: true },
    resources: { subscribe: true },
    completions: {},
    logging: {},
  },
  {
    "tools/list": () => ({
      tools: described(tools, () => ({ inputSchema: { type: "object" } })),
    }),
    "tools/call": (params) => tools[params.name](params),
    "prompts/list": () => ({ prompts: described(prompts) }),
    "prompts/get": (params) => prompts[params.name](params),
    "resources/list": () => ({
      resources: described(resources, (uri) => ({ uri })),
    }),
    "resources/templates/list": () => ({
      resourceTemplates: [
        { name: "data", uriTemplate: "test://template/{id}/data" },
      ],
    }),
    "resources/read": read,
    "resources/subscribe": () => ({}),
    "resources/unsubscribe": () => ({}),
    "logging/setLevel": () => ({}),
    "completion/complete": () => ({ completion: { values: ["paris"] } }),
  },
);
