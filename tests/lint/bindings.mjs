// Fails when a public function of core has no binding and no stated reason.
//
// A function counts as bound if a binding's source calls it. The reasons for all
// others are in bindings/unbound.txt.
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

const REPOSITORY = join(import.meta.dirname, "../..");

/** The name that the bindings give to a value of each type. */
const RECEIVERS = {
  OpenClawMcp: "mcp",
  Runtime: "runtime",
  Bridge: "bridge",
  Apps: "apps",
  McpServer: "server",
  ServerDefinition: "definition",
  NewServer: "new_server",
  IndexRecord: "record",
};

/**
 * The functions that core's root exports, and the methods of the types that it
 * exports, as `name` and `Type::name`. The sources are formatted by rustfmt.
 * @param {string} root The text of lib.rs.
 * @param {string} source The text of all other files.
 * @returns {string[]}
 */
export function publicFunctions(root, source) {
  const exports = root.match(/^pub use [^;]*;/gm) ?? [];
  const exported = new Set(exports.join(" ").match(/\w+/g));
  const found = [];
  for (const [, name] of source.matchAll(/^pub (?:\w+ )*fn (\w+)/gm)) {
    if (exported.has(name)) {
      found.push(name);
    }
  }
  const blocks = /^impl(?:<.*?>)? (?:\w+::)*(\w+)(?:<.*>)? \{\n([^]*?)^\}/gm;
  for (const [, type, body] of source.matchAll(blocks)) {
    if (!exported.has(type)) {
      continue;
    }
    const methods = /^( {4}#\[doc\(hidden\)\]\n)? {4}pub (?:\w+ )*fn (\w+)/gm;
    for (const [, isHidden, name] of body.matchAll(methods)) {
      if (!isHidden) {
        found.push(`${type}::${name}`);
      }
    }
  }
  return found;
}

/**
 * @param {string} name
 * @param {string} source
 * @returns {boolean}
 */
function isCalled(name, source) {
  const code = source.replace(/\/\/.*/g, "");
  const [type, method] = name.split("::");
  const calls = [`(?<!fn )\\b${name}\\(`];
  if (type in RECEIVERS) {
    calls.push(`\\b${RECEIVERS[type]}\\s*\\.${method}\\(`);
  }
  return new RegExp(calls.join("|")).test(code);
}

/**
 * Reads paragraphs of the form `WHERE: NAME…` with a reason on the next lines.
 * @param {string} text
 * @returns {{ where: string, name: string, reason: string }[]}
 */
function readReasons(text) {
  const paragraphs = text
    .replace(/^#.*\n/gm, "")
    .trim()
    .split(/\n\n+/);
  return paragraphs.filter(Boolean).flatMap((paragraph) => {
    const [head, ...lines] = paragraph.split("\n");
    const [where, ...names] = head.split(/:? +/);
    return names.map((name) => ({ where, name, reason: lines.join(" ") }));
  });
}

/**
 * @param {string[]} functions
 * @param {Record<string, string>} bindings The source of each binding.
 * @param {string} reasonsText
 * @returns {string[]}
 */
export function violations(functions, bindings, reasonsText) {
  const reasons = readReasons(reasonsText);
  const unused = new Set(reasons);
  const found = [];
  for (const [binding, source] of Object.entries(bindings)) {
    for (const name of functions.filter((name) => !isCalled(name, source))) {
      const spellings = [name, name.replace(/::\w+$/, "::*")];
      const entry = reasons.find(
        (entry) =>
          [binding, "all"].includes(entry.where) &&
          spellings.includes(entry.name),
      );
      unused.delete(entry);
      if (!entry?.reason) {
        found.push(`${name} has no binding in ${binding}, and no reason.`);
      }
    }
  }
  for (const { name } of unused) {
    found.push(`${name} has a reason, but is bound or gone.`);
  }
  return found;
}

/**
 * @param {string} directory
 * @returns {string}
 */
function readSources(directory) {
  const path = join(REPOSITORY, directory);
  return readdirSync(path, { recursive: true })
    .filter((file) => file.endsWith(".rs") && !file.startsWith("testing"))
    .map((file) => readFileSync(join(path, file), "utf8"))
    .join("\n");
}

if (import.meta.main) {
  const root = readFileSync(join(REPOSITORY, "core/src/lib.rs"), "utf8");
  const shared = readSources("bindings/shared/src");
  const found = violations(
    publicFunctions(root, readSources("core/src")),
    {
      node: shared + readSources("bindings/node/src"),
      uniffi: shared + readSources("bindings/uniffi/src"),
    },
    readFileSync(join(REPOSITORY, "bindings/unbound.txt"), "utf8"),
  );
  if (found.length > 0) {
    console.error(found.join("\n"));
    console.error("Bind each function, or correct bindings/unbound.txt.");
    process.exitCode = 1;
  }
}
