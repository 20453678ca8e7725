// Packs the npm package, and the package of one platform with its addon and binary:
//
//     node pack.mjs --out DIRECTORY [--from DIRECTORY [--target TRIPLE]] [--all-platforms]
//
// Without --from, it first makes release builds for this machine. --target names the
// Rust target that the files in --from were built for. With --all-platforms, the npm
// package depends on every platform's, as a release needs. It prints the tarballs' paths.
import { execSync } from "node:child_process";
import {
  chmodSync,
  copyFileSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

import { PACKAGE_DIRECTORY, buildRelease, libraryFileName } from "./cargo.mjs";
import { currentPlatform, namesFor } from "./platform.cjs";

/** @import { Platform } from "./platform.cjs" */

const REPOSITORY = join(PACKAGE_DIRECTORY, "../..");

/** @type {Record<string, string>} */
const NODE_NAMES = { aarch64: "arm64", x86_64: "x64", windows: "win32" };

const manifest = JSON.parse(
  readFileSync(join(PACKAGE_DIRECTORY, "package.json"), "utf8"),
);

/**
 * @param {string} target A Rust target, such as x86_64-unknown-linux-gnu.
 * @returns {Platform}
 */
function platformOf(target) {
  const { targets } = manifest.napi;
  if (!targets.includes(target)) {
    throw new Error(`${target} is not one of ${targets.join(", ")}.`);
  }
  const [cpu, , os, abi] = target.split("-");
  return { os: NODE_NAMES[os] ?? os, cpu: NODE_NAMES[cpu], abi };
}

/**
 * Writes the main package, which has no native file. The command and the platforms'
 * packages are added only here, so that a checkout depends on nothing in a registry.
 * @param {string} directory
 * @param {Platform[]} platforms
 */
function writeMainPackage(directory, platforms) {
  cpSync(PACKAGE_DIRECTORY, directory, {
    recursive: true,
    filter: (path) => !path.endsWith(".node"),
  });
  /** @type {Record<string, string>} */
  const optionalDependencies = {};
  for (const platform of platforms) {
    optionalDependencies[namesFor(platform).package] = manifest.version;
  }
  writeManifest(directory, {
    ...manifest,
    scripts: undefined,
    bin: { "openclaw-mcp": "cli.cjs" },
    optionalDependencies,
  });
}

/**
 * @param {string} directory
 * @param {Platform} platform
 * @param {string} built The directory that holds cargo's results.
 */
function writePlatformPackage(directory, platform, built) {
  const names = namesFor(platform);
  const library = join(built, libraryFileName(platform.os));
  copyFileSync(library, join(directory, names.addon));
  copyFileSync(join(built, names.binary), join(directory, names.binary));
  chmodSync(join(directory, names.binary), 0o755);

  const libc = platform.abi === "musl" ? "musl" : "glibc";
  writeManifest(directory, {
    name: names.package,
    version: manifest.version,
    description: `The addon and the binary of ${manifest.name} for one platform`,
    license: manifest.license,
    engines: manifest.engines,
    os: [platform.os],
    cpu: [platform.cpu],
    libc: platform.os === "linux" ? [libc] : undefined,
    main: names.addon,
    files: [names.addon, names.binary],
    // Yarn would otherwise keep the binary in a zip file, where it cannot run.
    preferUnplugged: true,
  });
}

/**
 * @param {string} directory
 * @param {object} content
 */
function writeManifest(directory, content) {
  const text = `${JSON.stringify(content, null, 2)}\n`;
  writeFileSync(join(directory, "package.json"), text);
}

/**
 * @param {(directory: string) => void} writePackage
 * @param {string} out
 * @returns {string} The tarball's path.
 */
function pack(writePackage, out) {
  const directory = mkdtempSync(join(tmpdir(), "openclaw-mcp-pack-"));
  try {
    writePackage(directory);
    copyFileSync(join(REPOSITORY, "LICENSE"), join(directory, "LICENSE"));
    // On Windows, npm is a script that only a shell can run.
    const name = execSync("npm pack --loglevel=error", {
      cwd: directory,
      encoding: "utf8",
    }).trim();
    copyFileSync(join(directory, name), join(out, name));
    return resolve(out, name);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

/** @returns {string} The directory that holds the addon and the binary. */
function buildBoth() {
  // Built together, the binary would get the features that only the addon needs.
  buildRelease("openclaw-mcp");
  return buildRelease("openclaw-mcp-node");
}

const { values } = parseArgs({
  options: {
    out: { type: "string" },
    from: { type: "string" },
    target: { type: "string" },
    "all-platforms": { type: "boolean" },
  },
});
const { out, from, target } = values;
if (!out || (target && !from)) {
  console.error(
    "Usage: node pack.mjs --out DIRECTORY [--from DIRECTORY [--target TRIPLE]] [--all-platforms]",
  );
  process.exit(2);
}
const platform = target ? platformOf(target) : currentPlatform();
// npm would look up a package that is not packed, and `npm ci` would fail without it.
const platforms = values["all-platforms"]
  ? manifest.napi.targets.map(platformOf)
  : [platform];
const built = from ?? buildBoth();

mkdirSync(out, { recursive: true });
console.log(pack((directory) => writeMainPackage(directory, platforms), out));
console.log(
  pack((directory) => writePlatformPackage(directory, platform, built), out),
);
