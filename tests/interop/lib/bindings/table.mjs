// One table of cases, cases.json, for the command line and every binding.
// Each binding's runner prints one line of JSON for each case.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

import { startEverything } from "../fixtures/everything.mjs";
import { startIndex } from "../fixtures/server-index.mjs";
import { BINARY, Home } from "../home.mjs";

export const REPOSITORY = join(import.meta.dirname, "../../../..");
/** The directory in which cargo has put the libraries. */
export const BUILT = process.env.BINDINGS_BUILD ?? dirname(BINARY);

/** How many cases of the table are meant to fail. */
const FAILING_CASES = 5;
const ERROR_PREFIX = "error: ";

const INITIALIZE = {
  protocolVersion: "2025-11-25",
  capabilities: {},
  clientInfo: { name: "table", version: "1" },
};

/** All that a client sends for one request, with one message a line. */
function sessionWith(method, params) {
  const messages = [
    { id: 1, method: "initialize", params: INITIALIZE },
    { method: "notifications/initialized" },
    { id: 2, method, params },
  ];
  return messages
    .map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
    .join("");
}

/** What a case's command, or its hosted server, gets as input. */
function inputFor([operation, , value]) {
  switch (operation) {
    case "setSecret":
      return value;
    case "proxy":
      return sessionWith("tools/call", JSON.parse(value));
    case "serve":
      return sessionWith("tools/list", {});
    default:
      return "";
  }
}

/** The answer to the request of `sessionWith`, among the lines of a server. */
function answerIn(output) {
  const lines = output.trim().split("\n");
  return lines.map((line) => JSON.parse(line)).find(({ id }) => id === 2);
}

function isSession([operation]) {
  return operation === "proxy" || operation === "serve";
}

/**
 * Makes a home with server-everything on HTTP. Returns the cases as a list, and
 * writes them to `cases.tsv` for the runners that have no JSON parser. The input
 * of a hosted server is in `proxy.jsonl` or `serve.jsonl`.
 */
export async function prepare(t) {
  const home = new Home(t);
  const url = await startEverything(home);
  const table = readFileSync(join(import.meta.dirname, "cases.json"), "utf8");
  const index = await startIndex(home, url);
  home.env.OPENCLAW_MCP_INDEX = index;
  // Listing the bridge's tools needs no Gateway, so the index stands in for one.
  const noGateway = index.replace("http:", "ws:");
  const cases = JSON.parse(
    table.replace("{{URL}}", url).replace("{{NO_GATEWAY}}", noGateway),
  );
  for (const row of cases.filter(isSession)) {
    home.write(`${row[0]}.jsonl`, inputFor(row));
  }
  home.write("cases.tsv", cases.map((row) => row.join("\t")).join("\n"));
  return { home, cases, url };
}

/** The command lines that perform a case. The last one prints its result. */
function commandsFor([operation, name, value, ...rest]) {
  const show = ["show", name, "--json"];
  switch (operation) {
    case "set":
      return [["set", name, value], show];
    case "show":
      return [show];
    case "include":
      return [["tools", name, "--include", value], show];
    case "disable":
      return [["configure", name, "--disable"], show];
    case "unset":
      return [["unset", name]];
    case "status":
    case "doctor":
      return [[operation, "--json"]];
    case "probe":
      return [["probe", name, "--json"]];
    case "call":
      return [["call", ...name.split("__"), "--args", value, "--json"]];
    case "project":
      return [["export", name]];
    case "rename":
      return [
        ["rename", name, value],
        ["show", value, "--json"],
      ];
    case "group":
      return [["configure", name, "--group", value], show];
    case "search":
      return [["search", name, "--json"]];
    case "addFromIndex": {
      const flags = ["--from-index", value, "--env", rest.join("="), "--yes"];
      return [["add", name, ...flags], show];
    }
    case "sync":
      return [["sync", name, "--group", value, "--json"]];
    case "guard":
      return [["guard", name, "--ask", value, "--json"]];
    case "history":
    case "activity":
      return [[operation, "--json"]];
    case "undo":
      return [["undo"], ["history", "--json"]];
    case "setSecret":
      return [
        ["secret", "set", name],
        ["secret", "list", "--json"],
      ];
    case "proxy":
      return [["proxy", "--servers", name]];
    case "serve":
      return [["serve", "--url", name, "--read-only"]];
    default:
      throw new Error(`The table has an unknown operation: ${operation}`);
  }
}

/** The part of a command's output that the runners print too. */
function resultOf(operation, child) {
  switch (operation) {
    case "unset":
      return "removed";
    case "status":
      return child.json.servers.map(
        (server) => `${server.name}|${server.ok}|${server.launch}`,
      );
    case "doctor":
      return child.json.servers
        .flatMap((server) => server.issues)
        .map((issue) => issue.message);
    case "probe":
      return child.json.tools;
    case "project":
      return child.stdout;
    case "search":
      return child.json.servers.map(({ id, version }) => `${id}@${version}`);
    case "sync":
      return child.json.files
        .flatMap((file) => file.entries)
        .map(({ name, outcome }) => `${name}|${outcome}`);
    case "guard":
      return child.json.guards.ask;
    case "history":
    case "undo":
      return child.json.history.map((entry) => entry.summary);
    case "setSecret":
      return child.json.secrets.map((secret) => secret.name);
    case "activity":
      return child.json.map(
        ({ server, tool, outcome }) => `${server}|${tool}|${outcome}`,
      );
    case "proxy":
    case "serve":
      return answerIn(child.stdout);
    default:
      return child.json;
  }
}

/** The first line of a command's error, or undefined if it reported none. */
function errorOf(child) {
  if (child.stderr.startsWith(ERROR_PREFIX)) {
    const [firstLine] = child.stderr.split("\n");
    return firstLine.slice(ERROR_PREFIX.length);
  }
  if (child.code !== 0) {
    return child.json.error?.message;
  }
  return undefined;
}

async function runOnCommandLine(home, row) {
  let child;
  for (const args of commandsFor(row)) {
    child = await home.run(BINARY, args, { input: inputFor(row) });
    const error = errorOf(child);
    if (error !== undefined) {
      return { error };
    }
  }
  const [operation] = row;
  return resultOf(operation, child);
}

/**
 * Asserts that a runner's output equals what the command line gives for the
 * same cases in a fresh home. For a hosted server, a runner prints all its output
 * as one string.
 */
export async function assertSameAsCommandLine(t, cases, output, runnerHome) {
  const home = new Home(t);
  home.env.OPENCLAW_MCP_INDEX = runnerHome.env.OPENCLAW_MCP_INDEX;
  const expected = [];
  for (const row of cases) {
    expected.push(await runOnCommandLine(home, row));
  }
  const failures = expected.filter((result) => result.error);
  assert.equal(failures.length, FAILING_CASES, JSON.stringify(failures));
  assert.ok(
    expected.every((result, row) => !isSession(cases[row]) || result.result),
  );

  // Some messages name the config file, whose path differs between the homes.
  const actual = output
    .replaceAll(basename(runnerHome.root), basename(home.root))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .map((result, row) => (isSession(cases[row]) ? answerIn(result) : result));
  assert.deepEqual(actual, expected);
}
