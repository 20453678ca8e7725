// Loads the addon: the one that build.mjs has put here, or else the platform's package.
"use strict";

const { existsSync } = require("node:fs");
const { join } = require("node:path");

const { currentPlatform, installedPath, namesFor } = require("./platform.cjs");

const builtHere = join(__dirname, namesFor(currentPlatform()).addon);
const addon = existsSync(builtHere) ? builtHere : installedPath("addon");

module.exports = require(addon);
