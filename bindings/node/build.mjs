// Builds the addon for this machine, and writes its declarations:
//
//     node build.mjs [--from DIRECTORY]
//
// With --from, it takes the library that cargo has already built in DIRECTORY.
import { execFileSync } from "node:child_process";
import { copyFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const STDERR = 2;
const require = createRequire(import.meta.url);
const packageDirectory = fileURLToPath(new URL(".", import.meta.url));

/**
 * Makes a release build of the library.
 * @returns {string} The directory that holds the library.
 */
function buildLibrary() {
  // Cargo's output goes to stderr, since `npm pack` prints its result on stdout.
  execFileSync(
    "cargo",
    ["build", "--release", "--locked", "-p", "openclaw-mcp-node"],
    { cwd: packageDirectory, stdio: ["ignore", STDERR, STDERR] },
  );
  const metadata = execFileSync(
    "cargo",
    ["metadata", "--no-deps", "--format-version=1"],
    { cwd: packageDirectory, encoding: "utf8" },
  );
  return join(JSON.parse(metadata).target_directory, "release");
}

/** @returns {string} */
function libraryFileName() {
  switch (process.platform) {
    case "win32":
      return "openclaw_mcp_node.dll";
    case "darwin":
      return "libopenclaw_mcp_node.dylib";
    default:
      return "libopenclaw_mcp_node.so";
  }
}

const { values } = parseArgs({ options: { from: { type: "string" } } });
const library = join(values.from ?? buildLibrary(), libraryFileName());
const addon = join(
  packageDirectory,
  `openclaw-mcp.${process.platform}-${process.arch}.node`,
);

// Overwriting the file in place could crash a process that has it loaded.
rmSync(addon, { force: true });
copyFileSync(library, addon);

const declarations = require(addon).declarations();
writeFileSync(join(packageDirectory, "generated.d.ts"), declarations);
