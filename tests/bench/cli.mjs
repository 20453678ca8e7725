// Whole commands, from spawn to exit, on a registry of 20 servers.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import { fixture, inHome, registry } from "./setup.mjs";
import { medianMs } from "./timing.mjs";

const ROUNDS = 5;
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

/** Runs a command, which must succeed and print the expected text. */
function run(home, [program, ...args], expected) {
  const output = execFileSync(program, args, {
    env: home.env,
    cwd: home.root,
    encoding: "utf8",
    maxBuffer: MAX_OUTPUT_BYTES,
  });
  assert.ok(output.includes(expected), `${program} did not print ${expected}`);
}

/** The median milliseconds of a command that must print the expected text. */
export function timeCommand(home, commandLine, expected) {
  return medianMs(ROUNDS, () => run(home, commandLine, expected));
}

export function timeStatus(home, command) {
  return timeCommand(home, [...command, "status", "--json"], "s19");
}

/** Each round adds another server, so that each has something to write. */
export function timeSet(home, command) {
  const definition = JSON.stringify(fixture());
  return medianMs(ROUNDS, (round) => {
    const name = `added${round}`;
    run(home, [...command, "set", name, definition], name);
  });
}

export function measureCommands(command) {
  const probe = [...command, "probe", "s0", "--json"];
  return inHome(registry(20), async (home) => ({
    "status --json, ms": await timeStatus(home, command),
    "set, ms": await timeSet(home, command),
    "probe one server, ms": await timeCommand(home, probe, "s0__echo"),
  }));
}
