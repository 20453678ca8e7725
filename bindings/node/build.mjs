// Builds the addon for this machine, and writes its declarations:
//
//     node build.mjs [--from DIRECTORY]
//
// With --from, it takes the library that cargo has already built in DIRECTORY.
import { copyFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { parseArgs } from "node:util";

import { PACKAGE_DIRECTORY, buildRelease, libraryFileName } from "./cargo.mjs";
import { currentPlatform, namesFor } from "./platform.cjs";

const require = createRequire(import.meta.url);

const { values } = parseArgs({ options: { from: { type: "string" } } });
const built = values.from ?? buildRelease("openclaw-mcp-node");
const library = join(built, libraryFileName(process.platform));
const addon = join(PACKAGE_DIRECTORY, namesFor(currentPlatform()).addon);

// Overwriting the file in place could crash a process that has it loaded.
rmSync(addon, { force: true });
copyFileSync(library, addon);

const declarations = require(addon).declarations();
writeFileSync(join(PACKAGE_DIRECTORY, "generated.d.ts"), declarations);
