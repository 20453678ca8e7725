// What build.mjs and pack.mjs need of cargo.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const STDERR = 2;

export const PACKAGE_DIRECTORY = fileURLToPath(new URL(".", import.meta.url));

/**
 * Makes a release build of a crate.
 * @param {string} crate
 * @returns {string} The directory that holds the result.
 */
export function buildRelease(crate) {
  // Cargo's output goes to stderr, since `npm pack` prints its result on stdout.
  execFileSync("cargo", ["build", "--release", "--locked", "-p", crate], {
    cwd: PACKAGE_DIRECTORY,
    stdio: ["ignore", STDERR, STDERR],
  });
  const metadata = execFileSync(
    "cargo",
    ["metadata", "--no-deps", "--format-version=1"],
    { cwd: PACKAGE_DIRECTORY, encoding: "utf8" },
  );
  return join(JSON.parse(metadata).target_directory, "release");
}

/**
 * The name that cargo gives the addon.
 * @param {string} os As `process.platform`.
 * @returns {string}
 */
export function libraryFileName(os) {
  switch (os) {
    case "win32":
      return "openclaw_mcp_node.dll";
    case "darwin":
      return "libopenclaw_mcp_node.dylib";
    default:
      return "libopenclaw_mcp_node.so";
  }
}
