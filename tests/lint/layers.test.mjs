// Shows that the check of core's layers can fail.
import assert from "node:assert/strict";
import { test } from "node:test";
import { violations } from "./layers.mjs";

const ROOT = "pub use base::error::{Error};\npub use diagnose::{Finding};";

function check(file, source) {
  return violations(
    new Map([
      ["lib.rs", ROOT],
      [file, source],
    ]),
  );
}

test("an upward import is found, however it is written", () => {
  for (const source of [
    "use crate::diagnose::Finding;",
    "use crate::{Error, Finding};",
    "use crate::{base::{a, b}, diagnose::c};",
    "use super::super::diagnose::Finding;",
    "#[cfg(test)]\nmod tests;\nfn f() { crate::diagnose::g() }",
  ]) {
    assert.match(
      check("auth/login.rs", source).join(),
      /auth may not use/,
      source,
    );
  }
});

test("a folder that has no place in the order is found", () => {
  assert.match(check("extra/mod.rs", "").join(), /has no place/);
});

test("downward imports, comments and tests pass", () => {
  const source = [
    "use crate::{Error, config::{Config, diagnose}};",
    "/// See [`crate::Finding`].",
    "#[cfg(test)]",
    "mod tests { use crate::testing::World; }",
  ];
  assert.deepEqual(check("auth/login.rs", source.join("\n")), []);
});
