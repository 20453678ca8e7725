// Fills in `expect` from the real OpenClaw, for each case that has none.
import { writeFileSync } from "node:fs";

import { corpusFiles } from "./corpus.mjs";
import { replay } from "./replay.mjs";

/** Runs a case with OpenClaw, and returns its `expect`. */
async function record(testCase) {
  const { seen, outputFaults } = await replay(testCase, ["openclaw", "mcp"]);
  if (outputFaults.length > 0) {
    throw new Error(`${testCase.id}: OpenClaw ${outputFaults.join(", ")}`);
  }
  // A file is recorded either as untouched, or with its mode and content.
  for (const [name, file] of Object.entries(seen.files)) {
    if (file?.untouched) {
      seen.files[name] = { untouched: true };
    } else if (file) {
      delete file.untouched;
    }
  }
  return seen;
}

for (const { path, cases } of corpusFiles()) {
  for (const testCase of cases) {
    if (!testCase.expect) {
      testCase.expect = await record(testCase);
      writeFileSync(path, `${JSON.stringify(cases, null, 2)}\n`);
      console.log(`Recorded ${testCase.id}`);
    }
  }
}
