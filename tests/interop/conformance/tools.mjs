// The tools that the conformance suite calls, under the names that it expects.
import { setTimeout as sleep } from "node:timers/promises";

import { failure, notify, text } from "../lib/fixtures/stdio.mjs";
import {
  ROOTS,
  SAMPLING,
  askingTool,
  field,
  form,
  requiringInput,
} from "./client-requests.mjs";
import { AUDIO, IMAGE, embeddedResource, textBlock } from "./content.mjs";

const MISSING_CLIENT_CAPABILITY = -32021;
const NOTIFICATION_INTERVAL_MS = 50;

const PLAIN_CHOICES = ["option1", "option2", "option3"];
const TITLED_CHOICES = [1, 2, 3].map((number) => ({
  const: `value${number}`,
  title: `Choice ${number}`,
}));

const FORM_WITH_DEFAULTS = form({
  name: { type: "string", default: "John Doe" },
  age: { type: "integer", default: 30 },
  score: { type: "number", default: 95.5 },
  status: {
    type: "string",
    enum: ["active", "inactive", "pending"],
    default: "active",
  },
  verified: { type: "boolean", default: true },
});

const FORM_WITH_ENUMS = form({
  untitledSingle: { type: "string", enum: PLAIN_CHOICES },
  titledSingle: { type: "string", oneOf: TITLED_CHOICES },
  legacyEnum: {
    type: "string",
    enum: ["opt1", "opt2", "opt3"],
    enumNames: ["One", "Two", "Three"],
  },
  untitledMulti: {
    type: "array",
    items: { type: "string", enum: PLAIN_CHOICES },
  },
  titledMulti: { type: "array", items: { anyOf: TITLED_CHOICES } },
});

function clientCapabilities(params) {
  return params._meta?.["io.modelcontextprotocol/clientCapabilities"] ?? {};
}

/** Sends a notification for each of the params, with a pause after each. */
async function notifyThenFinish(method, paramsList = [{}]) {
  for (const params of paramsList) {
    notify(method, params);
    await sleep(NOTIFICATION_INTERVAL_MS);
  }
  return text("Done.");
}

function logThreeMessages() {
  const messages = ["started", "processing", "completed"].map((data) => ({
    level: "info",
    data,
  }));
  return notifyThenFinish("message", messages);
}

function reportProgress(params) {
  const progressToken = params._meta?.progressToken;
  const steps = [0, 50, 100].map((progress) => ({
    progressToken,
    progress,
    total: 100,
  }));
  return notifyThenFinish("progress", steps);
}

function requireSampling(params) {
  if (!clientCapabilities(params).sampling) {
    throw failure(MISSING_CLIENT_CAPABILITY, "Sampling is needed.", {
      requiredCapabilities: { sampling: {} },
    });
  }
  return text("Done.");
}

function askWhatClientSupports(params) {
  const requests = clientCapabilities(params).elicitation
    ? { name: field("name") }
    : { greeting: SAMPLING };
  const handler = requiringInput([requests]);
  return handler(params);
}

export const TOOLS = {
  // Kinds of content
  test_simple_text: () => text("This is a simple text response for testing."),
  test_image_content: () => ({ content: [IMAGE] }),
  test_audio_content: () => ({ content: [AUDIO] }),
  test_embedded_resource: () => ({
    content: [embeddedResource("test://embedded-resource")],
  }),
  test_multiple_content_types: () => ({
    content: [
      textBlock("Mixed"),
      IMAGE,
      embeddedResource("test://mixed-content-resource"),
    ],
  }),

  // Errors
  test_error_handling: () => ({
    content: [textBlock("This tool fails on purpose.")],
    isError: true,
  }),
  test_missing_capability: requireSampling,

  // Notifications
  test_tool_with_logging: logThreeMessages,
  test_logging_tool: logThreeMessages,
  test_tool_with_progress: reportProgress,
  test_trigger_tool_change: () => notifyThenFinish("tools/list_changed"),
  test_trigger_prompt_change: () => notifyThenFinish("prompts/list_changed"),

  // Requests to the client during a call
  test_sampling: askingTool(SAMPLING),
  test_elicitation: askingTool(
    form({ username: { type: "string" }, email: { type: "string" } }),
  ),
  test_elicitation_sep1034_defaults: askingTool(FORM_WITH_DEFAULTS),
  test_elicitation_sep1330_enums: askingTool(FORM_WITH_ENUMS),

  // Requests to the client in `input_required` results
  test_streaming_elicitation: requiringInput([{ answer: field("name") }]),
  test_input_required_result_elicitation: requiringInput([
    { user_name: field("name") },
  ]),
  test_input_required_result_sampling: requiringInput([
    { capital_question: SAMPLING },
  ]),
  test_input_required_result_list_roots: requiringInput([
    { client_roots: ROOTS },
  ]),
  test_input_required_result_request_state: requiringInput([
    { confirm: field("ok", "boolean") },
  ]),
  test_input_required_result_tampered_state: requiringInput([
    { confirm: field("ok", "boolean") },
  ]),
  test_input_required_result_multiple_inputs: requiringInput([
    { user_name: field("name"), greeting: SAMPLING, client_roots: ROOTS },
  ]),
  test_input_required_result_multi_round: requiringInput([
    { step1: field("name") },
    { step2: field("color") },
  ]),
  test_input_required_result_capabilities: askWhatClientSupports,
};
