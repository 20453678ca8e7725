//! A scan of JSON5 text for what must be known before a parser sees it.

use std::ops::Range;

use crate::JsonObject;
use serde_json::Value;

const PUNCTUATION: [char; 6] = ['{', '}', '[', ']', ':', ','];

/// The punctuation marks, strings and bare words of the text, which need not be valid.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let after = |from: usize, end: &str| {
        text[from..]
            .find(end)
            .map_or(text.len(), |at| from + at + end.len())
    };
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at;
            match &bytes[at..] {
                [] => return None,
                [b'/', b'/', ..] => {
                    at = text[at..]
                        .find(['\n', '\r', '\u{2028}', '\u{2029}'])
                        .map_or(text.len(), |end| at + end)
                }
                [b'/', b'*', ..] => at = after(at + 2, "*/"),
                _ => {
                    let first = text[at..].chars().next()?;
                    at += first.len_utf8();
                    if !is_space(first) {
                        at += length_after(first, &text[at..]);
                        return Some(start..at);
                    }
                }
            }
        }
    })
}

pub(super) fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

/// How much of `rest` belongs to the token that starts with `first`.
fn length_after(first: char, rest: &str) -> usize {
    let mut is_escaped = false;
    let end = match first {
        '"' | '\'' => rest
            .find(|c| {
                let closes = c == first && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                closes
            })
            .map(|quote| quote + 1),
        _ if PUNCTUATION.contains(&first) => Some(0),
        _ => rest.find(|c| is_space(c) || PUNCTUATION.contains(&c) || "/\"'".contains(c)),
    };
    end.unwrap_or(rest.len())
}

/// Where the text first nests deeper than `limit`.
pub(super) fn offset_past_depth(text: &str, limit: usize) -> Option<usize> {
    let mut depth = 0_usize;
    tokens(text).map(|token| token.start).find(|start| {
        match text.as_bytes()[*start] {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > limit
    })
}

/// Valid JSON5 in which the bare keys that `jsonc-parser` rejects are quoted for the time being.
pub(super) struct Editable<'a> {
    pub text: String,
    originals: Vec<&'a str>,
}

/// Marks a stand-in. Unicode sets this code point aside for a program's internal use.
const MARK: char = '\u{fdd0}';

impl<'a> Editable<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        let mut editable = Self {
            text: String::with_capacity(source.len()),
            originals: Vec::new(),
        };
        let (mut copied, mut previous) = (0, 0..0);
        for token in tokens(source) {
            let key = std::mem::replace(&mut previous, token.clone());
            if &source[token] == ":" && is_awkward(source, key.clone()) {
                editable.text += &source[copied..key.start];
                editable.text += &stand_in(&source[key.clone()], editable.originals.len());
                editable.originals.push(&source[key.clone()]);
                copied = key.end;
            }
        }
        editable.text += &source[copied..];
        editable
    }

    /// The edited text with the keys that remain in it written as they were.
    pub(super) fn restore(&self, edited: &str) -> String {
        let mut restored = String::with_capacity(edited.len());
        for part in edited.split_inclusive(&format!("{MARK}*/")) {
            let index = part
                .rsplit(MARK)
                .nth(1)
                .and_then(|index| index.parse::<usize>().ok());
            let original = index.and_then(|index| Some((index, *self.originals.get(index)?)));
            match original
                .and_then(|(index, key)| Some((part.strip_suffix(&stand_in(key, index))?, key)))
            {
                Some((before, key)) => restored.extend([before, key]),
                None => restored += part,
            }
        }
        restored
    }
}

fn is_awkward(source: &str, key: Range<usize>) -> bool {
    let word = &source[key.clone()];
    !word.starts_with(['"', '\''])
        && (!source[key.end..].starts_with([':', ' ', '\t', '\r', '\n'])
            || !word
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_$".contains(c))
            || ["true", "false", "null", "Infinity", "NaN"]
                .iter()
                .any(|keyword| word.starts_with(keyword)))
}

fn stand_in(key: &str, index: usize) -> String {
    let decoded = json5::from_str::<JsonObject>(&format!("{{{key}:0}}"))
        .ok()
        .and_then(|object| object.into_iter().next());
    decoded.map_or_else(
        || key.into(),
        |(name, _)| format!("{}/*{MARK}{index}{MARK}*/", Value::from(name)),
    )
}
