// Replays the cases that were recorded from OpenClaw. README.md gives their format.
import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { BINARY } from "../lib/home.mjs";
import { corpus, replay } from "./replay.mjs";

/** What was seen, less the keys that the recording lacks. Extra keys are ours to add, but not to a file. */
function withoutExtras(seen, expected, path) {
  const isFileContent = path.length === 3 && path[0] === "files";
  if (
    isFileContent ||
    !seen ||
    !expected ||
    typeof seen !== "object" ||
    typeof expected !== "object"
  )
    return seen;
  if (Array.isArray(seen))
    return seen.map((item, index) =>
      withoutExtras(item, expected[index], [...path, index]),
    );
  return Object.fromEntries(
    Object.keys(expected).map((key) => [
      key,
      withoutExtras(seen[key], expected[key], [...path, key]),
    ]),
  );
}

describe("recorded cases", { concurrency: 3 }, () => {
  for (const recorded of corpus().flatMap(([, cases]) => cases)) {
    test(recorded.id, async (t) => {
      const { seen, misprinted, printed } = await replay(recorded, [BINARY]);
      t.after(() => t.passed || t.diagnostic(printed));
      assert.deepEqual(
        withoutExtras(seen, recorded.expect, []),
        recorded.expect,
      );
      assert.deepEqual(misprinted, []);
    });
  }
});
