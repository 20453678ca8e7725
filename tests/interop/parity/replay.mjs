// Runs one recorded case against a command, and reports what happened in the shape of the case's `expect`.
import { existsSync, readFileSync, readdirSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { isDeepStrictEqual } from "node:util";

import { CONFIG, Home } from "../lib/home.mjs";
import { freePort, listening } from "../lib/processes.mjs";

const JSON5 = createRequire(`${process.env.SUITE_PACKAGES}/`)("json5");
const CASES = join(import.meta.dirname, "cases");
const LISTENERS = {
  SSE_PORT: ["mcp-server-everything", "sse"],
  HTTP_PORT: ["mcp-server-everything", "streamableHttp"],
  MOCK_PORT: ["parity-http"],
};

/** Each file of the corpus with its cases. */
export function corpus() {
  return readdirSync(CASES).map((name) => [
    join(CASES, name),
    JSON.parse(readFileSync(join(CASES, name), "utf8")),
  ]);
}

/** `command` is a program and its leading arguments. */
export async function replay({ expect, ...template }, command) {
  const home = new Home();
  try {
    home.env.PATH =
      join(import.meta.dirname, "bin") + delimiter + home.env.PATH;
    home.env.OPENCLAW_STATE_DIR = home.path(".openclaw");
    const source = JSON.stringify(template);
    const ports = await startListeners(home, source);
    const filled = JSON.parse(
      source.replace(
        /\{\{([A-Z_]+)\}\}/g,
        (_, name) => ports[name] ?? home.root,
      ),
    );
    const { printed, ...seen } = await observe(home, filled, command);
    let text = JSON.stringify(seen).replaceAll(home.root, "{{HOME}}");
    for (const [name, port] of Object.entries(ports))
      text = text.replace(new RegExp(`:${port}\\b`, "g"), `:{{${name}}}`);
    const misprinted = [
      ...(filled.must_not_print ?? [])
        .filter((part) => printed.includes(part))
        .map((part) => `printed ${part}`),
      ...(filled.must_print ?? [])
        .filter((part) => !printed.includes(part))
        .map((part) => `did not print ${part}`),
    ];
    return { seen: JSON.parse(text), misprinted, printed };
  } finally {
    await home.close();
  }
}

async function startListeners(home, source) {
  const ports = {};
  for (const name of new Set(source.match(/(?<=\{\{)\w+_PORT/g))) {
    ports[name] = await freePort();
    if (name === "CLOSED_PORT") continue;
    const [program, ...args] = LISTENERS[name];
    home.start(program, args, { env: { PORT: ports[name] } });
    await listening(ports[name]);
  }
  return ports;
}

async function observe(
  home,
  { files = {}, env = {}, config = CONFIG, watch = [], steps },
  [program, ...leading],
) {
  for (const [name, text] of Object.entries(files))
    home.write(name, text, text.startsWith("#!") ? 0o755 : 0o644);
  const variables = Object.fromEntries(
    Object.entries(env).map(([name, value]) => [name, value ?? undefined]),
  );
  const seen = { steps: [], files: {}, printed: "" };
  for (const args of steps) {
    const run = await home.run(program, [...leading, ...args], {
      env: variables,
    });
    seen.printed += String(run).replace(/^.*/, "");
    seen.steps.push({
      exit: run.code,
      json: args.includes("--json")
        ? comparable(parsed(JSON, run.stdout))
        : undefined,
    });
  }
  for (const name of [
    config,
    ...Object.keys(files).filter((name) => name.includes(".json")),
    ...watch,
  ]) {
    seen.files[name] = existsSync(home.path(name))
      ? describe(home, name, files[name], name === config)
      : null;
  }
  return seen;
}

function parsed(parser, text) {
  try {
    return parser.parse(text);
  } catch {
    return undefined;
  }
}

function describe(home, name, before, isConfig) {
  const text = home.read(name);
  const file = {
    untouched: text === before,
    mode: (statSync(home.path(name)).mode & 0o777).toString(8),
  };
  const [now, old] = [parsed(JSON5, text), parsed(JSON5, before ?? "{}")];
  if (!isConfig || !now || !old) return { ...file, content: now };
  const isKept = (key) =>
    key !== "mcp" && key !== "meta" && isDeepStrictEqual(now[key], old[key]);
  const server_order = Object.keys(now.mcp?.servers ?? {});
  return {
    ...file,
    mcp: now.mcp ?? null,
    server_order,
    kept_keys: Object.keys(old).filter(isKept),
  };
}

/** Without wording and times, and with the lists whose order means nothing sorted. */
function comparable(value, key = "") {
  if (Array.isArray(value)) {
    const rank = (item) => `${item.serverName} ${item.level}`;
    const items = value.map((item) => comparable(item));
    return key === "issues" || key === "diagnostics"
      ? items.sort((a, b) => (rank(a) > rank(b)) - (rank(a) < rank(b)))
      : items;
  }
  if (value && typeof value === "object") {
    // `allowedValues` is a detail of OpenClaw's schema library.
    const fields = Object.entries(value).filter(
      ([name]) => name !== "allowedValues",
    );
    return Object.fromEntries(
      fields.map(([name, field]) => [name, comparable(field, name)]),
    );
  }
  if (
    (key === "message" || key === "approvalHint") &&
    typeof value === "string" &&
    value.trim()
  )
    return "<text>";
  return key.endsWith("At") && /^(\d{4}-\d\d-\d\dT[\d:.]+Z|\d{13})$/.test(value)
    ? "<time>"
    : value;
}
