//! Splits JSON5 text into tokens, for what must be known before a parser sees it.

use std::ops::Range;

const PUNCTUATION: [char; 6] = ['{', '}', '[', ']', ':', ','];
const LINE_ENDS: [char; 4] = ['\n', '\r', '\u{2028}', '\u{2029}'];

/// The punctuation marks, strings and bare words of the text, which need not be valid.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let rest = skip_space_and_comments(&text[end..]);
        let start = text.len() - rest.len();
        end = start + token_length(rest)?;
        Some(start..end)
    })
}

pub(super) fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

fn skip_space_and_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(is_space);
        if let Some(comment) = text.strip_prefix("//") {
            text = comment.split_once(LINE_ENDS).map_or("", |(_, rest)| rest);
        } else if let Some(comment) = text.strip_prefix("/*") {
            text = comment.split_once("*/").map_or("", |(_, rest)| rest);
        } else {
            return text;
        }
    }
}

/// The length of the token that the text starts with. `None` for no text.
fn token_length(text: &str) -> Option<usize> {
    let first = text.chars().next()?;
    let rest = &text[first.len_utf8()..];
    let ends_word = |c: char| is_space(c) || PUNCTUATION.contains(&c) || "/\"'".contains(c);
    let rest_length = match first {
        '"' | '\'' => length_through_quote(rest, first),
        _ if PUNCTUATION.contains(&first) => 0,
        _ => rest.find(ends_word).unwrap_or(rest.len()),
    };
    Some(first.len_utf8() + rest_length)
}

/// The length of the text up to and with the first `quote` that is not escaped.
fn length_through_quote(text: &str, quote: char) -> usize {
    let mut characters = text.char_indices();
    while let Some((index, character)) = characters.next() {
        if character == quote {
            return index + 1;
        }
        if character == '\\' {
            characters.next();
        }
    }
    text.len()
}

/// Where the text first nests deeper than `limit`.
pub(super) fn offset_past_depth(text: &str, limit: usize) -> Option<usize> {
    let mut depth = 0_usize;
    for token in tokens(text) {
        match &text[token.clone()] {
            "{" | "[" => depth += 1,
            "}" | "]" => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > limit {
            return Some(token.start);
        }
    }
    None
}
