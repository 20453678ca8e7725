// A server whose lists and results the official SDK would refuse as they are.
import { isStateless, serve, text } from "../lib/fixtures/stdio.mjs";

const OBJECT = { type: "object" };

/** A tool whose output has one property, with this schema. */
function withOutput(value) {
  return { outputSchema: { type: "object", properties: { value } } };
}

/** What is odd about each tool, by its name. */
const ODD_TOOLS = {
  plain: {},
  null_fields: { description: null, title: null, outputSchema: null },
  wrong_hint: { annotations: { readOnlyHint: "yes", title: 1 } },
  wrong_icons: { icons: [{ src: 1 }, "x", { src: "a:b", sizes: "48x48" }] },
  wrong_meta: { _meta: [], execution: { taskSupport: "maybe" } },
  no_input: { inputSchema: undefined },
  untyped_input: { inputSchema: {} },
  boolean_property: { inputSchema: { ...OBJECT, properties: { a: true } } },
  wrong_required: { inputSchema: { ...OBJECT, required: true } },
  list_of_properties: { inputSchema: { ...OBJECT, properties: [] } },
  array_output: { outputSchema: { type: "array" } },
  boolean_output: withOutput(true),
  lost_reference: withOutput({ $ref: "#/$defs/gone" }),
  remote_reference: withOutput({ $ref: "urn:example:schema" }),
  unknown_type: withOutput({ type: "int" }),
  python_pattern: withOutput({ type: "string", pattern: "(?P<a>x)" }),
  open_pattern: withOutput({ type: "string", pattern: "(x" }),
  backward_range: withOutput({ type: "string", pattern: "[z-a]" }),
  range_from_set: withOutput({ type: "string", pattern: "[\\w-.]" }),
  glob_pattern: withOutput({ type: "string", pattern: "*.txt" }),
  lone_brace: withOutput({ type: "string", pattern: "^{name}$" }),
  empty_enum: withOutput({ enum: [] }),
  draft_4_bound: withOutput({ minimum: 0, exclusiveMinimum: true }),
  draft_4_id: withOutput({ id: "value" }),
  draft_3_required: withOutput({ type: "string", required: true }),
  untyped_nullable: withOutput({ nullable: true }),
  nullable_null: withOutput({ type: "null", nullable: false }),
  lost_dependency: withOutput({ dependencies: { a: { $ref: "#/gone" } } }),
  unknown_format: withOutput({ type: "string", format: "uint64" }),
};

const tools = Object.entries(ODD_TOOLS).map(([name, odd]) => ({
  name,
  inputSchema: OBJECT,
  ...odd,
}));

const VISIT = {
  method: "elicitation/create",
  params: { mode: "url", url: "https://example.com/", message: "Visit" },
};

function callTool({ name, arguments: input, inputResponses }) {
  if (isStateless && input.visit && !inputResponses) {
    return { resultType: "input_required", inputRequests: { visit: VISIT } };
  }
  return {
    ...text(inputResponses?.visit.action ?? name),
    structuredContent: name === "array_output" ? [1] : {},
  };
}

serve(
  { tools: {}, prompts: {}, resources: {} },
  {
    "tools/list": () => ({ tools: [...tools, { description: "No name" }] }),
    "tools/call": callTool,
    "prompts/list": () => ({
      prompts: [{ name: "p", description: null, arguments: [{}] }, {}],
    }),
    "resources/list": () => ({
      resources: [
        { uri: "odd://a", size: "1", annotations: { lastModified: "today" } },
        { name: "No URI" },
      ],
    }),
  },
);
