// Reads the recorded cases. README.md gives their format.
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

const CASES = join(import.meta.dirname, "cases");

/** Each file of the corpus, as its `path` and its `cases`. */
export function corpusFiles() {
  return readdirSync(CASES).map((name) => {
    const path = join(CASES, name);
    return { path, cases: JSON.parse(readFileSync(path, "utf8")) };
  });
}
