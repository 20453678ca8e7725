// Replays the cases that were recorded from OpenClaw.
import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { BINARY } from "../lib/home.mjs";
import { corpusFiles } from "./corpus.mjs";
import { replay } from "./replay.mjs";

function isObjectOrArray(value) {
  return typeof value === "object" && value !== null;
}

/**
 * What was seen, without the keys that the recording lacks. We may add keys to
 * our output, but not to a file, so a file's content is left whole.
 */
function withoutExtraKeys(seen, expected, path = []) {
  const isFileContent = path.length === 3 && path[0] === "files";
  if (isFileContent || !isObjectOrArray(seen) || !isObjectOrArray(expected)) {
    return seen;
  }
  if (Array.isArray(seen)) {
    return seen.map((item, index) =>
      withoutExtraKeys(item, expected[index], [...path, index]),
    );
  }
  const kept = Object.keys(expected).map((key) => [
    key,
    withoutExtraKeys(seen[key], expected[key], [...path, key]),
  ]);
  return Object.fromEntries(kept);
}

const cases = corpusFiles().flatMap((file) => file.cases);
assert.notEqual(cases.length, 0);

describe("recorded cases", { concurrency: 3 }, () => {
  for (const recorded of cases) {
    test(recorded.id, async (t) => {
      const { seen, output, outputFaults } = await replay(recorded, [BINARY]);
      t.after(() => {
        if (!t.passed) {
          t.diagnostic(output);
        }
      });
      assert.deepEqual(
        withoutExtraKeys(seen, recorded.expect),
        recorded.expect,
      );
      assert.deepEqual(outputFaults, []);
    });
  }
});
