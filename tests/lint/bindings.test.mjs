// Shows that the check for missing bindings can fail.
import assert from "node:assert/strict";
import { test } from "node:test";
import { publicFunctions, violations } from "./bindings.mjs";

const BOUND = "runtime\n    .reload().await";

function check(node, uniffi, reasons = "") {
  return violations(["Runtime::reload"], { node, uniffi }, reasons);
}

test("only what callers can reach is public", () => {
  const root = "pub use a::{\n    Runtime, parse,\n};";
  const source = [
    "pub fn parse() {}",
    "pub fn unexported() {}",
    "impl Runtime {",
    "    pub async fn reload(&self) {}",
    "    pub(crate) fn private(&self) {}",
    "    #[doc(hidden)]",
    "    pub fn hidden(&self) {}",
    "}",
    "impl Unexported {",
    "    pub fn new() {}",
    "}",
  ].join("\n");
  assert.deepEqual(publicFunctions(root, source), ["parse", "Runtime::reload"]);
});

test("a comment, or the same name on another type, is no binding", () => {
  assert.deepEqual(check(BOUND, BOUND), []);
  for (const source of ["", "// runtime.reload()", "bridge.reload()"]) {
    assert.match(check(BOUND, source).join(), /no binding in uniffi/);
  }
});

test("a reason has to be stated, for that binding, and still be needed", () => {
  const reason = "uniffi: Runtime::reload\nIt needs a terminal.";
  assert.deepEqual(check(BOUND, "", reason), []);
  assert.match(check("", "", reason).join(), /no binding in node/);
  assert.match(check(BOUND, BOUND, reason).join(), /is bound or gone/);
  assert.match(check(BOUND, "", "all: Runtime::reload").join(), /no reason/);
});
