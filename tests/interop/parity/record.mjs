// Fills in `expect` from the real OpenClaw, for each case that has none.
import { writeFileSync } from "node:fs";

import { corpus, replay } from "./replay.mjs";

for (const [path, cases] of corpus()) {
  for (const unrecorded of cases.filter(({ expect }) => !expect)) {
    const { seen, misprinted } = await replay(unrecorded, ["openclaw", "mcp"]);
    if (misprinted.length > 0)
      throw new Error(`${unrecorded.id}: OpenClaw ${misprinted.join(", ")}`);
    for (const [name, file] of Object.entries(seen.files)) {
      if (file?.untouched) seen.files[name] = { untouched: true };
      else delete file?.untouched;
    }
    unrecorded.expect = seen;
    writeFileSync(path, `${JSON.stringify(cases, null, 2)}\n`);
    console.log(`Recorded ${unrecorded.id}`);
  }
}
