// Runs one recorded case against a program.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { CONFIG, Home } from "../lib/home.mjs";
import { freePort, listening } from "../lib/processes.mjs";
import {
  comparableConfig,
  comparableFile,
  comparableOutput,
} from "./comparable.mjs";

/** The server that listens on the port of each placeholder. */
const SERVERS = {
  SSE_PORT: ["mcp-server-everything", "sse"],
  HTTP_PORT: ["mcp-server-everything", "streamableHttp"],
  MOCK_PORT: ["parity-http"],
};

/** Picks a port for each port placeholder of a case, and starts its server. */
async function startServers(home, testCase) {
  const placeholders = JSON.stringify(testCase).match(/(?<=\{\{)\w+_PORT/g);
  const ports = {};
  for (const name of new Set(placeholders)) {
    ports[name] = await freePort();
    if (name !== "CLOSED_PORT") {
      const [program, ...args] = SERVERS[name];
      home.start(program, args, { env: { PORT: ports[name] } });
      await listening(ports[name]);
    }
  }
  return ports;
}

function fillPlaceholders(value, home, ports) {
  const text = JSON.stringify(value).replace(
    /\{\{([A-Z_]+)\}\}/g,
    (_placeholder, name) => ports[name] ?? home.root,
  );
  return JSON.parse(text);
}

/** The reverse of `fillPlaceholders`. */
function restorePlaceholders(value, home, ports) {
  let text = JSON.stringify(value).replaceAll(home.root, "{{HOME}}");
  for (const [name, port] of Object.entries(ports)) {
    text = text.replace(new RegExp(`:${port}\\b`, "g"), `:{{${name}}}`);
  }
  return JSON.parse(text);
}

function writeFiles(home, { files = {} }) {
  for (const [name, text] of Object.entries(files)) {
    const isScript = text.startsWith("#!");
    home.write(name, text, isScript ? 0o755 : 0o644);
  }
}

/** Runs a case's steps. Returns their results, and all that they printed. */
async function runSteps(home, testCase, [program, ...leadingArgs]) {
  const env = {};
  for (const [name, value] of Object.entries(testCase.env ?? {})) {
    // A case unsets a variable with null, and Node does so with undefined.
    env[name] = value ?? undefined;
  }
  const steps = [];
  let output = "";
  for (const args of testCase.steps) {
    const child = await home.run(program, [...leadingArgs, ...args], { env });
    output += `\nexit ${child.code}\n${child.stdout}${child.stderr}`;
    const step = { exit: child.code };
    if (args.includes("--json")) {
      step.json = comparableOutput(child.stdout);
    }
    steps.push(step);
  }
  return { steps, output };
}

/** The state of the config, the case's JSON files and its watched files. */
function describeFiles(home, { files = {}, config = CONFIG, watch = [] }) {
  const jsonFiles = Object.keys(files).filter((name) => name.includes(".json"));
  const described = {};
  for (const name of [config, ...jsonFiles, ...watch]) {
    if (!existsSync(home.path(name))) {
      described[name] = null;
      continue;
    }
    const text = home.read(name);
    const content =
      name === config
        ? comparableConfig(text, files[name])
        : comparableFile(text);
    described[name] = {
      untouched: text === files[name],
      mode: home.permissions(name).toString(8),
      ...content,
    };
  }
  return described;
}

/** How the output breaks the case's `must_print` and `must_not_print`. */
function findOutputFaults(testCase, output) {
  const faults = [];
  for (const text of testCase.must_not_print ?? []) {
    if (output.includes(text)) {
      faults.push(`printed ${text}`);
    }
  }
  for (const text of testCase.must_print ?? []) {
    if (!output.includes(text)) {
      faults.push(`did not print ${text}`);
    }
  }
  return faults;
}

/**
 * Runs a case in a fresh home. `command` is a program and its leading arguments.
 * In the result, `seen` has the shape of the case's `expect`.
 */
export async function replay(recorded, command) {
  const { expect, ...template } = recorded;
  const home = new Home();
  try {
    const fixtures = join(import.meta.dirname, "bin");
    home.env.PATH = fixtures + delimiter + home.env.PATH;
    home.env.OPENCLAW_STATE_DIR = home.path(".openclaw");
    const ports = await startServers(home, template);
    const testCase = fillPlaceholders(template, home, ports);

    writeFiles(home, testCase);
    const { steps, output } = await runSteps(home, testCase, command);
    const files = describeFiles(home, testCase);
    return {
      seen: restorePlaceholders({ steps, files }, home, ports),
      output,
      outputFaults: findOutputFaults(testCase, output),
    };
  } finally {
    await home.close();
  }
}
