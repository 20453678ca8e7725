// Packs the plugin with the library inside, so that installing it asks no registry:
//
//     node pack.mjs DIRECTORY
//
// DIRECTORY holds the two tarballs of bindings/node/pack.mjs, and gets the plugin's.
import { execSync } from "node:child_process";
import {
  copyFileSync,
  cpSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const SOURCE = fileURLToPath(new URL(".", import.meta.url));
const LIBRARY_TARBALL = /^openclaw-mcp-[\w.-]+\.tgz$/;

/**
 * On Windows, npm is a script that only a shell can run.
 * @param {string} args
 * @param {string} cwd
 * @returns {string}
 */
function npm(args, cwd) {
  const command = `npm ${args} --offline --loglevel=error`;
  return execSync(command, { cwd, encoding: "utf8" }).trim();
}

/**
 * @param {string} directory A package's directory.
 * @returns {{ name: string, version: string, optionalDependencies?: Record<string, string> }}
 */
function readManifest(directory) {
  return JSON.parse(readFileSync(join(directory, "package.json"), "utf8"));
}

/**
 * Keeps npm from looking up packages that are not in the tarball.
 * @param {string} directory The installed library.
 */
function dropOtherPlatforms(directory) {
  const manifest = readManifest(directory);
  const platforms = Object.entries(manifest.optionalDependencies ?? {});
  manifest.optionalDependencies = Object.fromEntries(
    platforms.filter(([name]) => existsSync(join(directory, "..", name))),
  );
  const text = JSON.stringify(manifest, null, 2);
  writeFileSync(join(directory, "package.json"), text);
}

const [out] = process.argv.slice(2);
const files = out ? readdirSync(out) : [];
const tarballs = files.filter((name) => LIBRARY_TARBALL.test(name));
if (tarballs.length !== 2) {
  console.error(
    "Name a directory that holds just the two tarballs of bindings/node/pack.mjs.",
  );
  process.exit(2);
}

const stage = mkdtempSync(join(tmpdir(), "guarded-tools-pack-"));
try {
  writeFileSync(join(stage, "package.json"), "{}");
  for (const name of tarballs) {
    copyFileSync(join(out, name), join(stage, name));
  }
  npm(`install --no-save --no-audit ./${tarballs.join(" ./")}`, stage);

  cpSync(SOURCE, stage, {
    recursive: true,
    filter: (path) => path !== join(SOURCE, "node_modules"),
  });
  const libraryDirectory = join(stage, "node_modules/openclaw-mcp");
  dropOtherPlatforms(libraryDirectory);
  const library = readManifest(libraryDirectory);
  const manifest = {
    ...readManifest(SOURCE),
    dependencies: { [library.name]: library.version },
  };
  writeFileSync(join(stage, "package.json"), JSON.stringify(manifest, null, 2));

  const name = npm("pack", stage);
  copyFileSync(join(stage, name), join(out, name));
  console.log(resolve(out, name));
} finally {
  rmSync(stage, { recursive: true, force: true });
}
