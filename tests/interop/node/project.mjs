// A project outside the checkout, with the packed npm package installed.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after, test } from "node:test";

import { BUILT, REPOSITORY } from "../lib/bindings/table.mjs";
import { Home } from "../lib/home.mjs";

const SOURCE = join(REPOSITORY, "bindings/node");
const DECLARATIONS = join(SOURCE, "generated.d.ts");

// The build rewrites the declarations, so they are read before it.
export const checkedInDeclarations = readFileSync(DECLARATIONS, "utf8");

export const project = new Home();
after(() => project.close());

async function installPackage() {
  await project.succeed("node", [join(SOURCE, "build.mjs"), "--from", BUILT]);
  const packArgs = ["pack", "--silent", "--ignore-scripts", SOURCE];
  const pack = await project.succeed("npm", packArgs);
  const tarball = pack.stdout.trim();
  project.write("package.json", { type: "module" });
  await project.succeed("npm", ["install", "--offline", "--no-audit", tarball]);
  const require = createRequire(project.path("package.json"));
  return require("openclaw-mcp");
}

export const library = await installPackage();

// Each test file builds, and only the first of them could see a difference.
test("the checked-in declarations are current", () => {
  assert.equal(readFileSync(DECLARATIONS, "utf8"), checkedInDeclarations);
});
