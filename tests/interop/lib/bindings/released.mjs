// The examples of the last release, which have to build and run unchanged.
// Their names end in .txt, so that no formatter touches them.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";

/** Copies the files of a released example into a directory of the home. */
export function copyReleasedExample(name, home, directory) {
  const source = join(import.meta.dirname, "released", name);
  for (const file of readdirSync(source)) {
    const text = readFileSync(join(source, file), "utf8");
    home.write(join(directory, basename(file, ".txt")), text);
  }
}

/** The released and the current example print the same, in every language. */
export function assertExampleOutput(stdout) {
  assert.match(stdout, /demo__echo[^]*Echo: hello/);
  assert.match(stdout, /not_?found: Did you mean "demo"/i);
}
