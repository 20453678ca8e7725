// Fails if a folder of core uses one that comes after it in LAYERS. That also rules out circles.
import { readFileSync, readdirSync } from "node:fs";
import path from "node:path";

/** From the bottom up. docs/architecture.md says what each one is for. */
const LAYERS = [
  "base",
  "mcp",
  "ports",
  "definition",
  "config",
  "handle",
  "auth",
  "guard",
  "connections",
  "registry",
  "projection",
  "bridge",
  "apps",
  "serve",
  "diagnose",
  "ffi",
  "testing",
];

/**
 * The code without comments, and without the tests at its end, which may use any folder.
 * @param {string} source
 */
function productCode(source) {
  const withoutComments = source.replace(/^\s*\/\/.*$/gm, "");
  const withoutTestFiles = withoutComments.replace(
    /^#\[cfg\(test\)\]\nmod \w+;$/gm,
    "",
  );
  return withoutTestFiles.split(/^#\[cfg\(test\)\]$/m)[0];
}

/**
 * The first name of each path in a `use` tree: `a` and `B` for `{a::{c, d}, B}`.
 * @param {string} code The code from the start of the tree on.
 * @returns {string[]}
 */
function firstNames(code) {
  if (!code.startsWith("{")) {
    return code.match(/^\w+/) ?? [];
  }
  const names = [];
  let depth = 0;
  let expectsName = true;
  for (const [token] of code.matchAll(/\w+|[{},]/g)) {
    if (token === "{") {
      depth += 1;
    } else if (token === "}") {
      depth -= 1;
    } else if (token === ",") {
      expectsName = depth === 1;
    } else if (expectsName) {
      names.push(token);
      expectsName = false;
    }
    if (depth === 0) {
      break;
    }
  }
  return names;
}

/**
 * The folder of each name that the crate's root exports, since `crate::Name` hides it.
 * @param {string} root The text of lib.rs.
 */
function foldersOfExports(root) {
  /** @type {Map<string, string>} */
  const folders = new Map();
  for (const [, folder, tree] of root.matchAll(
    /pub use (?:crate::)?(\w+)::([^;]+);/g,
  )) {
    for (const [name] of tree.matchAll(/\w+(?!\w*::)/g)) {
      folders.set(name, folder);
    }
  }
  return folders;
}

/**
 * A sentence on each import that breaks the order.
 * @param {Map<string, string>} files The text of each file, by its path below core/src.
 */
export function violations(files) {
  const exported = foldersOfExports(files.get("lib.rs") ?? "");
  const found = [];
  for (const [file, source] of files) {
    const modules = file.replace(/(\/mod)?\.rs$/, "").split("/");
    const own = modules[0];
    if (own === "lib" || modules.includes("tests")) {
      continue;
    }
    if (!LAYERS.includes(own)) {
      found.push(`${file}: ${own} has no place in the order of layers.`);
      continue;
    }
    const code = productCode(source);
    const root = new RegExp(`\\bcrate::|(?:super::){${modules.length}}`, "g");
    for (const match of code.matchAll(root)) {
      for (const name of firstNames(
        code.slice(match.index + match[0].length),
      )) {
        const used = LAYERS.includes(name) ? name : exported.get(name);
        if (used === undefined) {
          found.push(`${file}: import ${name} from the folder that owns it.`);
        } else if (LAYERS.indexOf(used) > LAYERS.indexOf(own)) {
          found.push(
            `${file}: ${own} may not use ${name}, which is in ${used}.`,
          );
        }
      }
    }
  }
  return found;
}

/** @param {string} directory */
function readSources(directory) {
  /** @type {Map<string, string>} */
  const files = new Map();
  for (const file of readdirSync(directory, {
    recursive: true,
    encoding: "utf8",
  })) {
    if (file.endsWith(".rs")) {
      files.set(
        file.replaceAll(path.sep, "/"),
        readFileSync(path.join(directory, file), "utf8"),
      );
    }
  }
  return files;
}

if (process.argv[1] === import.meta.filename) {
  const found = violations(
    readSources(path.join(import.meta.dirname, "../../core/src")),
  );
  for (const sentence of found) {
    console.error(sentence);
  }
  process.exitCode = found.length === 0 ? 0 : 1;
}
