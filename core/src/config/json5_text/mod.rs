//! JSON5 as text: reads it, finds the line of a value, and edits it in place.
//!
//! No crate both reads all of JSON5 and edits it. So `json5` reads, `jsonc-parser` edits, and an
//! edit counts only if `json5` then reads what was intended.

mod cut;
mod edit;
mod fields;
mod lines;
mod quoted_keys;
mod tokens;

use std::path::Path;

use crate::{ConfigIssue, Error, ErrorKind, Result};
pub use edit::edit;
pub use fields::{FieldText, comments, field_texts, rename_field, restore_field};
pub use lines::{lines_of, repeated_key};
use serde_json::Value;

/// Both parsers recurse, so nesting is bounded before either runs.
pub const MAX_DEPTH: usize = 64;

/// Whether the text holds nothing but white space and comments.
pub fn is_blank(text: &str) -> bool {
    tokens::tokens(text).next().is_none()
}

/// Whether the text has an integer of more than 64 bits, which a parser would round.
pub fn has_huge_integer(text: &str) -> bool {
    tokens::tokens(text).any(|token| is_huge_integer(&text[token]))
}

fn is_huge_integer(word: &str) -> bool {
    let unsigned = word.trim_start_matches(['+', '-']);
    let (digits, radix) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (digits, 16),
        _ => (unsigned, 10),
    };
    if digits.is_empty() || !digits.chars().all(|c| c.is_digit(radix)) {
        return false;
    }
    let largest = if word.starts_with('-') {
        i64::MIN.unsigned_abs()
    } else {
        u64::MAX
    };
    !u64::from_str_radix(digits, radix).is_ok_and(|size| size <= largest)
}

/// How many characters of the text are in comments.
pub fn comment_length(text: &str) -> usize {
    let visible_length = |text: &str| text.chars().filter(|c| !tokens::is_space(*c)).count();
    let in_tokens: usize = tokens::tokens(text)
        .map(|token| visible_length(&text[token]))
        .sum();
    visible_length(text) - in_tokens
}

/// The value in a file's text.
pub fn parse(path: &Path, text: &str) -> Result<Value> {
    if let Some(offset) = tokens::offset_past_depth(text, MAX_DEPTH) {
        let line = text[..offset].matches('\n').count();
        return Err(damaged(
            path,
            Some(line),
            format!("is nested past the limit of {MAX_DEPTH} levels"),
        ));
    }
    json5::from_str(text).map_err(|cause| {
        // Only a file that ends too soon gives no position.
        let line = match cause.position() {
            Some(position) => position.line,
            None => text.trim_end().matches('\n').count(),
        };
        let message = if text.trim().is_empty() {
            "is empty: write {} in it, or remove it".into()
        } else {
            cause.to_string()
        };
        damaged(path, Some(line), message)
    })
}

/// The error for a file that cannot be used as it is. `line_index` counts from 0.
pub fn damaged(path: &Path, line_index: Option<usize>, message: String) -> Error {
    let file = path.display().to_string();
    let line = line_index.and_then(|index| u32::try_from(index + 1).ok());
    Error::new(
        ErrorKind::InvalidConfig,
        format!("The config at {file} cannot be read."),
    )
    .with_issues(vec![ConfigIssue::in_file(file, line, message)])
    .with_hint("Correct the file, or restore a backup. Nothing was changed.")
}

#[cfg(test)]
mod tests;
