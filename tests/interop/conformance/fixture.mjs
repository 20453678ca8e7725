// The server that the conformance suite expects. It runs behind our proxy.
import { failure, isStateless, serve } from "../lib/fixtures/stdio.mjs";
import { field, requiringInput } from "./client-requests.mjs";
import {
  BASE64_BYTES,
  IMAGE,
  embeddedResource,
  textBlock,
  userMessages,
} from "./content.mjs";
import { TOOLS } from "./tools.mjs";

// The two versions of MCP give this error different codes.
const RESOURCE_NOT_FOUND = isStateless ? -32602 : -32002;

const CAPABILITIES = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { subscribe: true },
  completions: {},
  logging: {},
};

function prompt(...blocks) {
  return { messages: userMessages(...blocks) };
}

const PROMPTS = {
  test_simple_prompt() {
    return prompt(textBlock("This is a simple prompt for testing."));
  },
  test_prompt_with_arguments(params) {
    const { arg1, arg2 } = params.arguments;
    const text = `Prompt with arguments: arg1='${arg1}', arg2='${arg2}'`;
    return prompt(textBlock(text));
  },
  test_prompt_with_embedded_resource(params) {
    const resource = embeddedResource(params.arguments.resourceUri);
    return prompt(resource, textBlock("Process it."));
  },
  test_prompt_with_image() {
    return prompt(IMAGE, textBlock("Describe it."));
  },
  test_input_required_result_prompt: requiringInput(
    [{ user_context: field("context") }],
    () => prompt(textBlock("With context.")),
  ),
};

const RESOURCES = {
  "test://static-text": { mimeType: "text/plain", text: "Static text." },
  "test://static-binary": { mimeType: "image/png", blob: BASE64_BYTES },
};

function listEntry(name) {
  return { name, description: `The fixture's ${name}.` };
}

function listTools() {
  const tools = Object.keys(TOOLS).map((name) => ({
    ...listEntry(name),
    inputSchema: { type: "object" },
  }));
  return { tools };
}

function listResources() {
  const uris = Object.keys(RESOURCES);
  return { resources: uris.map((uri) => ({ ...listEntry(uri), uri })) };
}

function readResource({ uri }) {
  const templateMatch = /^test:\/\/template\/(.+)\/data$/.exec(uri);
  if (templateMatch) {
    const text = JSON.stringify({ id: templateMatch[1] });
    return { contents: [{ uri, mimeType: "application/json", text }] };
  }
  if (!RESOURCES[uri]) {
    throw failure(RESOURCE_NOT_FOUND, "Resource not found", { uri });
  }
  return { contents: [{ uri, ...RESOURCES[uri] }] };
}

serve(CAPABILITIES, {
  "tools/list": listTools,
  "tools/call": (params) => TOOLS[params.name](params),
  "prompts/list": () => ({ prompts: Object.keys(PROMPTS).map(listEntry) }),
  "prompts/get": (params) => PROMPTS[params.name](params),
  "resources/list": listResources,
  "resources/templates/list": () => ({
    resourceTemplates: [
      { name: "data", uriTemplate: "test://template/{id}/data" },
    ],
  }),
  "resources/read": readResource,
  "resources/subscribe": () => ({}),
  "resources/unsubscribe": () => ({}),
  "logging/setLevel": () => ({}),
  "completion/complete": () => ({ completion: { values: ["paris"] } }),
});
