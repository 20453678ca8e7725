// Installs each server into a directory of its own, so that each runs on its own SDK.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { directoryOf, servers } from "./servers.mjs";

const TOOLS = join(process.env.SUITE_PACKAGES, "python/bin");

function run(command, args) {
  execFileSync(command, args, { stdio: ["ignore", "inherit", "inherit"] });
}

function installFromNpm(directory, packages) {
  run("npm", [
    ...["install", "--prefix", directory, "--save-exact", "--ignore-scripts"],
    ...["--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error"],
    ...packages,
  ]);
}

function installFromPypi(directory, packages) {
  const uv = join(TOOLS, "uv");
  run(uv, ["venv", "--quiet", "--python", join(TOOLS, "python"), directory]);
  run(uv, ["pip", "install", "--quiet", "--python", directory, ...packages]);
}

for (const server of servers) {
  const directory = directoryOf(server);
  const packages = server.npm ?? server.pypi;
  const receipt = join(directory, "installed.json");
  const wanted = JSON.stringify(packages);
  if (existsSync(receipt) && readFileSync(receipt, "utf8") === wanted) continue;

  console.log(`Installing ${packages.join(" ")}`);
  rmSync(directory, { recursive: true, force: true });
  if (server.npm) {
    installFromNpm(directory, packages);
  } else {
    installFromPypi(directory, packages);
  }
  writeFileSync(receipt, wanted);
}
