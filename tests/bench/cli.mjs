// Whole commands, from spawn to exit, on a registry of 20 servers.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import { fixture, inHome, median, registry } from "./support.mjs";

/** The median milliseconds of a command. `argsFor` gets the round's number. */
export function timeCommand(home, [program, ...prefix], argsFor, expected) {
  const options = {
    env: home.env,
    cwd: home.root,
    encoding: "utf8",
    maxBuffer: 1 << 28,
  };
  return median(5, (round) =>
    assert.ok(
      execFileSync(program, [...prefix, ...argsFor(round)], options).includes(
        expected,
      ),
    ),
  );
}

export const timeStatus = (home, command) =>
  timeCommand(home, command, () => ["status", "--json"], "s19");
export const timeSet = (home, command) =>
  timeCommand(
    home,
    command,
    (round) => ["set", `added${round}`, JSON.stringify(fixture())],
    "added",
  );

export const measureCommands = (command) =>
  inHome(registry(20), async (home) => ({
    "status --json, ms": await timeStatus(home, command),
    "set, ms": await timeSet(home, command),
    "probe one server, ms": await timeCommand(
      home,
      command,
      () => ["probe", "s0", "--json"],
      "s0__echo",
    ),
  }));
