//! Shows how the entries of a file would change, with their secrets masked.

use serde_json::{Value, json};
use similar::{ChangeTag, TextDiff};

use super::{SyncOutcome, SyncedEntry};
use crate::base::json::JsonObject;
use crate::definition::{REDACTED, ServerDefinition, is_literal};
use crate::projection::Client;
use crate::projection::document::{Format, toml_document};

/// Past this, an entry is shown as removed and added whole.
const MAX_COMPARED_LINES: usize = 2000;
/// A value of this length in `env` or `headers` may be a secret, whatever its name is.
const SHORTEST_POSSIBLE_SECRET: usize = 8;
const PAIR_KEYS: [&str; 4] = ["env", "environment", "headers", "http_headers"];
const TEXT_KEYS: [&str; 6] = ["command", "args", "cwd", "url", "serverUrl", "baseUrl"];

/// How much of an entry is masked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Masking {
    /// What is named or shaped like a secret, and the longer values of `env` and `headers`.
    Usual,
    /// Every text too, since the value of a secret variable may have been written into any.
    Revealed,
}

/// Each entry is compared by itself, so the cost grows only with the number that change.
pub(super) fn diff(
    client: Client,
    outcomes: &[SyncedEntry],
    before: &JsonObject,
    after: &JsonObject,
    masking: Masking,
) -> String {
    let mut diff = String::new();
    for SyncedEntry { name, outcome, .. } in outcomes {
        use SyncOutcome::{Added, Removed, Updated};
        if !matches!(outcome, Added | Updated | Removed) {
            continue;
        }
        let text_in = |entries: &JsonObject| match entries.get(name) {
            Some(entry) => as_text(client, name, masked(entry, masking)),
            None => String::new(),
        };
        let old = text_in(before);
        let new = text_in(after);
        add_lines(&mut diff, &old, &new);
        if old == new {
            diff.push_str("! A masked value of that entry changes.\n");
        }
    }
    diff
}

fn add_lines(diff: &mut String, old: &str, new: &str) {
    let mut add = |sign: char, line: &str| diff.push_str(&format!("{sign} {}\n", line.trim_end()));
    if old.lines().count() + new.lines().count() > MAX_COMPARED_LINES {
        for (sign, text) in [('-', old), ('+', new)] {
            for line in text.lines() {
                add(sign, line);
            }
        }
        return;
    }
    for change in TextDiff::from_lines(old, new).iter_all_changes() {
        let sign = match change.tag() {
            ChangeTag::Equal => ' ',
            ChangeTag::Delete => '-',
            ChangeTag::Insert => '+',
        };
        add(sign, change.value());
    }
}

fn as_text(client: Client, name: &str, entry: Value) -> String {
    let profile = client.profile();
    match profile.format() {
        Format::Json => format!("{}: {entry:#}\n", json!(name)),
        Format::Toml => toml_document(
            profile.section(),
            &JsonObject::from_iter([(name.into(), entry)]),
        ),
    }
}

fn masked(entry: &Value, masking: Masking) -> Value {
    let definition = ServerDefinition::of_entry(entry).unwrap_or_default();
    let mut fields = definition.masked().0;
    for (key, value) in &mut fields {
        if PAIR_KEYS.contains(&key.as_str()) {
            for (_, value) in value.as_object_mut().into_iter().flatten() {
                let text = value.as_str().unwrap_or("");
                let is_long = text.len() >= SHORTEST_POSSIBLE_SECRET;
                if is_literal(text) && (is_long || masking == Masking::Revealed) {
                    *value = REDACTED.into();
                }
            }
        } else if masking == Masking::Revealed && TEXT_KEYS.contains(&key.as_str()) {
            *value = REDACTED.into();
        }
    }
    fields.into()
}
