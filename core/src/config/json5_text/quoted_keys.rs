//! Quotes the bare keys that JSON5 allows and `jsonc-parser` rejects, and unquotes them after an
//! edit.

use std::ops::Range;

use serde_json::Value;

use super::tokens::tokens;
use crate::JsonObject;

/// Marks the comment that follows a quoted key.
/// Unicode sets this code point aside for a program's internal use.
const MARK: char = '\u{fdd0}';
/// `jsonc-parser` takes a word that starts with one of these for a value.
const KEYWORDS: [&str; 5] = ["true", "false", "null", "Infinity", "NaN"];

/// A text in which those keys are quoted.
pub(super) struct QuotedKeys<'a> {
    pub text: String,
    /// The keys as they were written, in order.
    originals: Vec<&'a str>,
}

impl<'a> QuotedKeys<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        let mut text = String::with_capacity(source.len());
        let mut originals = Vec::new();
        let mut copied = 0;
        let mut previous = 0..0;
        for token in tokens(source) {
            let key = std::mem::replace(&mut previous, token.clone());
            if &source[token] == ":" && needs_quotes(source, key.clone()) {
                let original = &source[key.clone()];
                text += &source[copied..key.start];
                text += &quoted(original, originals.len());
                originals.push(original);
                copied = key.end;
            }
        }
        text += &source[copied..];
        Self { text, originals }
    }

    /// The edited text with the keys that remain in it written as they were.
    pub(super) fn restore(&self, edited: &str) -> String {
        let mut restored = String::with_capacity(edited.len());
        for part in edited.split_inclusive(&format!("{MARK}*/")) {
            match self.with_original_key(part) {
                Some(original) => restored += &original,
                None => restored += part,
            }
        }
        restored
    }

    /// The part with the quoted key at its end unquoted. `None` if it does not end in one.
    fn with_original_key(&self, part: &str) -> Option<String> {
        let index: usize = part.rsplit(MARK).nth(1)?.parse().ok()?;
        let original = self.originals.get(index)?;
        let before_key = part.strip_suffix(&quoted(original, index))?;
        Some(format!("{before_key}{original}"))
    }
}

fn needs_quotes(source: &str, key: Range<usize>) -> bool {
    let word = &source[key.clone()];
    if word.starts_with(['"', '\'']) {
        return false;
    }
    let ends_plainly = source[key.end..].starts_with([':', ' ', '\t', '\r', '\n']);
    let is_plain = word
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_$".contains(c));
    let looks_like_value = KEYWORDS.iter().any(|keyword| word.starts_with(keyword));
    !ends_plainly || !is_plain || looks_like_value
}

/// The key in quotes, and then a comment with its index. A word that is no key stays as it is.
fn quoted(key: &str, index: usize) -> String {
    let object: JsonObject = json5::from_str(&format!("{{{key}:0}}")).unwrap_or_default();
    match object.into_iter().next() {
        Some((name, _)) => format!("{}/*{MARK}{index}{MARK}*/", Value::from(name)),
        None => key.into(),
    }
}
