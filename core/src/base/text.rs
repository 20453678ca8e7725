//! Names and untrusted text, as people and terminals see them.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub use crate::base::json::well_formed;

/// Escapes what a terminal would obey or what would reorder the text. Line feeds and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, |c| !matches!(c, '\n' | '\t') && controls_display(c))
}

/// Like [`printable`], for a name or a table cell: it also stays on one line.
pub fn printable_line(text: &str) -> Cow<'_, str> {
    escape(text, controls_display)
}

/// The text with `***` for whatever looks like a secret.
///
/// That covers passwords in URLs, the values of names such as `token`, and known kinds of token.
pub fn without_secrets(text: &str) -> String {
    crate::base::redact::redact_text(text)
}

/// Control characters, and those that change the direction of the text.
fn controls_display(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, needs_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&needs_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if needs_escape(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

/// The text as one word of a POSIX shell.
pub(crate) fn shell_word(text: &str) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    // Quoting fails only for a NUL, which is allowed here.
    quoter.quote(text).unwrap_or(text.into()).into_owned()
}

/// The start of the text, with `…` in place of anything past `max_characters`.
pub fn excerpt(text: &str, max_characters: usize) -> String {
    match text.char_indices().nth(max_characters) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.into(),
    }
}

/// "Did you mean …?" if a candidate is near, and otherwise the fallback.
pub(crate) fn suggestion<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    fallback: &str,
) -> String {
    match closest(typed, candidates) {
        Some(near) => format!("Did you mean \"{near}\"?"),
        None => fallback.into(),
    }
}

/// Milliseconds since 1970 in RFC 3339.
pub fn timestamp(milliseconds: u64) -> String {
    const END_OF_9999: u64 = 253_402_300_799_999;
    let time =
        std::time::UNIX_EPOCH + std::time::Duration::from_millis(milliseconds.min(END_OF_9999));
    humantime::format_rfc3339_millis(time).to_string()
}

/// The candidate that the user most likely meant.
pub(crate) fn closest<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const MAX_COMPARED_CHARACTERS: usize = 128;
    const MIN_SIMILARITY: f64 = 0.8;
    let comparable = |name: &str| -> String {
        let start = name.chars().take(MAX_COMPARED_CHARACTERS);
        start.flat_map(char::to_lowercase).collect()
    };
    let typed = comparable(typed);

    let mut best = None;
    let mut best_similarity = MIN_SIMILARITY;
    for candidate in candidates {
        let similarity = strsim::jaro_winkler(&typed, &comparable(candidate));
        if similarity > MIN_SIMILARITY && similarity >= best_similarity {
            best = Some(candidate);
            best_similarity = similarity;
        }
    }
    best
}

/// Sorts as OpenClaw sorts names, which is ICU's root order. Accents break a tie, and then case.
///
/// ICU's own tables would add a megabyte, so scripts other than Latin sort by code point.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CollationKey {
    characters: Vec<BaseCharacter>,
    /// A NUL for each base character, followed by its accents.
    accents: Vec<char>,
    capitals: Vec<bool>,
}

/// A character without its accents and case. The variants are in their sort order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum BaseCharacter {
    Punctuation { rank: usize },
    Symbol(char),
    LetterOrDigit(char),
}

impl BaseCharacter {
    fn of(c: char) -> Self {
        const PUNCTUATION_ORDER: &str = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
        let lowercase = c.to_lowercase().next().unwrap_or(c);
        match PUNCTUATION_ORDER.find(c) {
            Some(rank) => Self::Punctuation { rank },
            None if c.is_alphanumeric() => Self::LetterOrDigit(lowercase),
            None => Self::Symbol(lowercase),
        }
    }
}

/// The key by which a name sorts.
pub(crate) fn collation_key(name: &str) -> CollationKey {
    let mut key = CollationKey::default();
    for c in name.nfd() {
        if is_combining_mark(c) {
            key.accents.push(c);
        } else {
            key.characters.push(BaseCharacter::of(c));
            key.accents.push('\0');
            key.capitals.push(c.is_uppercase());
        }
    }
    key
}

/// The longest server part of a tool name or a credential key.
pub(crate) const SAFE_SERVER_NAME_LENGTH: usize = 30;

/// A server's name as it appears in tool names and credential keys.
pub(crate) fn safe_server_name(name: &str) -> String {
    let mut safe = safe_name(name, "mcp");
    safe.truncate(SAFE_SERVER_NAME_LENGTH);
    safe
}

/// The trimmed name in `[A-Za-z0-9_-]`. It gets the prefix unless it starts with a letter.
pub(crate) fn safe_name(name: &str, prefix: &str) -> String {
    let mut safe = String::new();
    for c in name.trim().chars() {
        if c.is_ascii_alphanumeric() || c == '_' {
            safe.push(c);
        } else {
            // OpenClaw replaces UTF-16 units, so an emoji becomes two dashes.
            safe += &"-".repeat(c.len_utf16());
        }
    }
    match safe.chars().next() {
        None => prefix.into(),
        Some(first) if first.is_ascii_alphabetic() => safe,
        Some(_) => format!("{prefix}-{safe}"),
    }
}

/// An optional argument, trimmed. A blank one counts as left out.
pub(crate) fn non_blank(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_sort_in_icu_order() {
        let sorted = [
            "_x", "-x", "9", "a", "A", "A-bare", "a-http", "arger", "Ärger", "b", "i_x", "i-x",
            "i10", "i9",
        ];
        let mut names = sorted;
        names.reverse();
        names.sort_by_cached_key(|name| collation_key(name));
        assert_eq!(names, sorted);
    }

    #[test]
    fn escape_sequences_become_text() {
        assert_eq!(
            printable("a\u{1b}[2J\r\n\u{202e}é"),
            "a\\u{1b}[2J\\r\n\\u{202e}é"
        );
        assert_eq!(printable_line("a\nb"), "a\\nb");
    }

    #[test]
    fn safe_names_count_utf16_units() {
        assert_eq!(safe_server_name(" 2 🦀.x "), "mcp-2----x");
        assert_eq!(safe_server_name(&"n".repeat(40)).len(), 30);
    }

    #[test]
    fn suggests_only_a_near_name() {
        assert_eq!(closest("Memroy", ["docs", "memory"]), Some("memory"));
        assert_eq!(closest("zzz", ["docs", "memory"]), None);
    }
}
