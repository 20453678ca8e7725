// One table of cases, cases.json, for the command line and every binding.
// Each binding's runner prints one line of JSON for each case.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

import { startEverything } from "../fixtures/everything.mjs";
import { BINARY, Home } from "../home.mjs";

export const REPOSITORY = join(import.meta.dirname, "../../../..");
/** The directory in which cargo has put the libraries. */
export const BUILT = process.env.BINDINGS_BUILD ?? dirname(BINARY);

/** How many cases of the table are meant to fail. */
const FAILING_CASES = 3;
const ERROR_PREFIX = "error: ";

/**
 * Makes a home with server-everything on HTTP. Returns the cases as a list, and
 * writes them to `cases.tsv` for the runners that have no JSON parser.
 */
export async function prepare(t) {
  const home = new Home(t);
  const url = await startEverything(home);
  const table = readFileSync(join(import.meta.dirname, "cases.json"), "utf8");
  const cases = JSON.parse(table.replace("{{URL}}", url));
  home.write("cases.tsv", cases.map((row) => row.join("\t")).join("\n"));
  return { home, cases, url };
}

/** The command lines that perform a case. The last one prints its result. */
function commandsFor([operation, name, value]) {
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
    child = await home.run(BINARY, args);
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
 * same cases in a fresh home. `runnerRoot` is the home in which the runner ran.
 */
export async function assertSameAsCommandLine(t, cases, output, runnerRoot) {
  const home = new Home(t);
  const expected = [];
  for (const row of cases) {
    expected.push(await runOnCommandLine(home, row));
  }
  const failures = expected.filter((result) => result.error);
  assert.equal(failures.length, FAILING_CASES);

  // Some messages name the config file, whose path differs between the homes.
  const actual = output
    .replaceAll(basename(runnerRoot), basename(home.root))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.deepEqual(actual, expected);
}
