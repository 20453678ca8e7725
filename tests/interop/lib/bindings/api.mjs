// Lists the public declarations of the generated Kotlin or Swift, one a line,
// and compares them with the snapshot. UPDATE_API=1 writes the snapshot.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const SNAPSHOTS = join(import.meta.dirname, "../../../../bindings/uniffi/api");

/** What uniffi generates for its own use. */
const PLUMBING =
  /[Uu]niffi|UNIFFI|\b[Ff]fi[A-Z_]|RustBuffer|RustCall|ForeignBytes|Disposable|NoHandle|InternalException|JavaLangRef|Impl\b|\b(hash|errorDescription|equals)\b/;

/** The protocol of a Swift class says less than the class, which has defaults. */
const UNLISTED = /^(extension|(file)?private) |^protocol \w+Protocol$/;

/**
 * `type` finds each declaration at the top level, and `member` the parts of one.
 * A match that ends in a bracket goes on to the end of its signature.
 */
const LANGUAGES = {
  kotlin: {
    extension: ".kt",
    type: /^(?:public interface|(?:data|enum|sealed|open) class) \w+(?: \()?|^public (?:object|typealias) .*|^ {0,5}(?:@Throws\(\w+::class\) )?fun `\w+`\((?=[^)]*\)[^\n]*(?:\{|\n +=))/gm,
    member:
      /^ {4}(?:suspend )?fun `\w+`\(|^ {4}constructor\(|^ {4}(?:data )?class \w+\(|^ {4}object \w+(?= : \w+\(\))|^ {4}[A-Z][A-Z0-9_]*(?=[,;])/gm,
  },
  swift: {
    extension: ".swift",
    type: /^(?:public |open |fileprivate |private )(?:final )?(?:protocol|struct|class|enum) \w+|^public\s+enum \w+|^public typealias .*|^public func \w+\(|^extension \w+/gm,
    member:
      /^(?: {4}|open )func \w+\(|^(?: {4})?public (?:convenience )?init\(|^ {4}public var .*|^ {4}case `?\w+`?(?:\(|$)/gm,
  },
};

function readSources(directory, extension) {
  return readdirSync(directory, { recursive: true })
    .filter((file) => file.endsWith(extension))
    .map((file) => readFileSync(join(directory, file), "utf8"))
    .join("\n")
    .replace(/^ *\/\*[^]*?\*\/|^ *\/\/.*/gm, "");
}

/** The match, and after an opening bracket the parameters and the result. */
function declarationAt(source, match) {
  let end = match.index + match[0].length;
  if (match[0].endsWith("(")) {
    for (let depth = 1; depth > 0; end++) {
      depth += { "(": 1, ")": -1 }[source[end]] ?? 0;
    }
    end += source.slice(end).search(/[{\n]/);
  }
  return source
    .slice(match.index, end)
    .replace(/`|kotlin\.|uniffi\.openclaw_mcp_\w+\.|@Throws\(.*?\)/g, "")
    .replace(/\b(public|open) /g, "")
    .replace(/\s+/g, " ")
    .replace(/\( /g, "(")
    .replace(/ (?=[,()])/g, "")
    .replace(/ ?:? ?$/, "")
    .trim();
}

function declarationsIn(source, { type, member }) {
  const types = [...source.matchAll(type)];
  const lines = new Set();
  types.forEach((match, position) => {
    const head = declarationAt(source, match).replace(/: Disposable$/, "");
    if (PLUMBING.test(head) || UNLISTED.test(head)) {
      return;
    }
    lines.add(head);
    const body = source.slice(match.index, types[position + 1]?.index);
    for (const part of body.matchAll(member)) {
      const declaration = declarationAt(body, part);
      if (!PLUMBING.test(declaration) && !head.includes("(")) {
        lines.add(`${head} { ${declaration} }`);
      }
    }
  });
  return [...lines].sort();
}

export function assertApiIsCurrent(language, directory) {
  const rules = LANGUAGES[language];
  const source = readSources(directory, rules.extension);
  const lines = declarationsIn(source, rules);
  const snapshot = join(SNAPSHOTS, `${language}.txt`);
  if (process.env.UPDATE_API) {
    mkdirSync(SNAPSHOTS, { recursive: true });
    writeFileSync(snapshot, `${lines.join("\n")}\n`);
  }
  assert.deepEqual(lines, readFileSync(snapshot, "utf8").trim().split(/\r?\n/));
}
