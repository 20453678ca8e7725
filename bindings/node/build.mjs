// Builds the addon for this machine and writes its declarations:   node build.mjs [--from DIRECTORY]
// With --from, it takes the library that cargo has built there already.
import { execFileSync } from "node:child_process";
import { copyFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const here = fileURLToPath(new URL(".", import.meta.url));
const addon = join(
  here,
  `openclaw-mcp.${process.platform}-${process.arch}.node`,
);
const { values } = parseArgs({ options: { from: { type: "string" } } });

/** @returns {string} The directory of the library. */
function build() {
  execFileSync(
    "cargo",
    ["build", "--release", "--locked", "-p", "openclaw-mcp-node"],
    { cwd: here, stdio: ["ignore", 2, 2] },
  );
  const metadata = execFileSync(
    "cargo",
    ["metadata", "--no-deps", "--format-version=1"],
    { cwd: here, encoding: "utf8" },
  );
  return join(JSON.parse(metadata).target_directory, "release");
}

const library =
  process.platform === "win32"
    ? "openclaw_mcp_node.dll"
    : `libopenclaw_mcp_node.${process.platform === "darwin" ? "dylib" : "so"}`;
const built = join(values.from ?? build(), library);
// A process that has the old file loaded keeps it.
rmSync(addon, { force: true });
copyFileSync(built, addon);
writeFileSync(
  join(here, "generated.d.ts"),
  createRequire(import.meta.url)(addon).declarations(),
);
