#!/usr/bin/env node
// The command that npm links. It only starts the binary, and the binary writes its
// own path into clients' configs.
"use strict";

const { spawn } = require("node:child_process");
const fs = require("node:fs");
const { constants } = require("node:os");
const { isatty } = require("node:tty");

const { installedPath } = require("./platform.cjs");

const STDIN = 0;
/** A shell reports death by a signal as this plus the signal's number. */
const SIGNAL_EXIT_BASE = 128;

/** @param {unknown} error */
function fail(error) {
  const message = error instanceof Error ? error.message : String(error);
  console.error(`openclaw-mcp cannot start: ${message}`);
  process.exit(1);
}

/**
 * Runs the binary as a child, passes signals on to it, and ends as it does.
 * @param {string} binary
 * @param {string[]} args
 */
function runAsChild(binary, args) {
  const child = spawn(binary, args, { stdio: "inherit" });
  child.on("error", fail);
  child.on("exit", (code, signal) => {
    process.exit(signal ? SIGNAL_EXIT_BASE + constants.signals[signal] : code);
  });

  // On Windows the child gets the console's events itself, and `kill` allows no clean-up.
  const isWindows = process.platform === "win32";
  process.on("SIGINT", () => {
    // A terminal has sent Ctrl-C to the child too.
    if (!isWindows && !isatty(STDIN)) {
      child.kill("SIGINT");
    }
  });
  if (!isWindows) {
    process.on("SIGTERM", () => child.kill("SIGTERM"));
    process.on("SIGHUP", () => child.kill("SIGHUP"));
  }
}

function main() {
  const binary = installedPath("binary");
  const args = process.argv.slice(2);
  // A failed `execve` aborts Node, so the usual cause is ruled out first.
  fs.accessSync(binary, fs.constants.X_OK);
  // From Node 22.15 on, the binary can take this process's place.
  const execve = Reflect.get(process, "execve");
  if (execve && process.platform !== "win32") {
    execve(binary, [binary, ...args], process.env);
  } else {
    runAsChild(binary, args);
  }
}

try {
  main();
} catch (error) {
  fail(error);
}
