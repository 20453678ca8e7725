// Finds the addon and the binary. Both are in an optional package for each platform,
// which is named as napi-rs names it, such as openclaw-mcp-linux-x64-gnu.
"use strict";

const { readFileSync } = require("node:fs");
const { dirname, join } = require("node:path");

const manifest = require("./package.json");

/**
 * @typedef {object} Platform
 * @property {string} os As `process.platform`.
 * @property {string} cpu As `process.arch`.
 * @property {string} [abi] "gnu" or "musl" on Linux, and "msvc" on Windows.
 */

/** @returns {boolean} */
function runsOnMusl() {
  try {
    return readFileSync("/proc/self/maps", "utf8").includes("/ld-musl-");
  } catch {
    // Without /proc, the usual C library is the best guess.
    return false;
  }
}

/** @returns {Platform} */
function currentPlatform() {
  const os = process.platform;
  const cpu = process.arch;
  switch (os) {
    case "linux":
      return { os, cpu, abi: runsOnMusl() ? "musl" : "gnu" };
    case "win32":
      return { os, cpu, abi: "msvc" };
    default:
      return { os, cpu };
  }
}

/**
 * @param {Platform} platform
 * @returns {{ package: string, addon: string, binary: string }}
 */
function namesFor({ os, cpu, abi }) {
  const suffix = abi ? `${os}-${cpu}-${abi}` : `${os}-${cpu}`;
  const { binaryName } = manifest.napi;
  return {
    package: `${manifest.name}-${suffix}`,
    addon: `${binaryName}.${suffix}.node`,
    binary: os === "win32" ? `${binaryName}.exe` : binaryName,
  };
}

/**
 * The path of a file in this platform's package. It throws if that package is
 * missing, or is of another version.
 * @param {"addon" | "binary"} file
 * @returns {string}
 */
function installedPath(file) {
  const names = namesFor(currentPlatform());
  const wanted = `${names.package} ${manifest.version}`;
  let manifestPath;
  try {
    manifestPath = require.resolve(`${names.package}/package.json`);
  } catch (cause) {
    throw new Error(
      `${manifest.name} needs the package ${wanted}, which is not installed. ` +
        "Install it too, and do not omit optional dependencies. " +
        "If there is none for this platform, build from source.",
      { cause },
    );
  }
  const { version } = require(manifestPath);
  if (version !== manifest.version) {
    throw new Error(
      `${manifest.name} needs the package ${wanted}, and found ${version}. ` +
        "Install both in the same version.",
    );
  }
  return join(dirname(manifestPath), names[file]);
}

module.exports = { currentPlatform, installedPath, namesFor };
