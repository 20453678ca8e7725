//! Names and untrusted text, as people and terminals see them.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub use crate::base::json::well_formed;

/// Escapes what a terminal would obey or what would reorder the text. Line feeds and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, |c| !matches!(c, '\n' | '\t') && steers_display(c))
}

/// Like [`printable`], for a name or a table cell: it also stays on one line.
pub fn printable_line(text: &str) -> Cow<'_, str> {
    escape(text, steers_display)
}

/// The text with `***` for whatever looks like a secret: passwords in URLs, values of secret names, known token shapes.
pub fn without_secrets(text: &str) -> String {
    crate::base::redact::redact_text(text)
}

fn steers_display(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, needs_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&needs_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if needs_escape(c) {
            escaped.extend(c.escape_default())
        } else {
            escaped.push(c)
        }
    }
    escaped.into()
}

/// A command line that a user can paste into a POSIX shell: `openclaw-mcp <command> <server> <flags>`.
pub fn command_for(command: &str, server: &str, flags: &str) -> String {
    let quoted = shell_word(server);
    // A name that starts with a dash would be taken for a flag.
    let words = if server.starts_with('-') {
        [flags, "--", &quoted]
    } else {
        [&quoted, flags, ""]
    };
    words
        .iter()
        .filter(|word| !word.is_empty())
        .fold(format!("openclaw-mcp {command}"), |line, word| {
            line + " " + word
        })
}

/// The text as one word of a POSIX shell.
pub(crate) fn shell_word(text: &str) -> String {
    shlex::Quoter::new()
        .allow_nul(true)
        .quote(text)
        .map_or_else(|_| text.into(), Cow::into_owned)
}

/// The start of a peer's text, short enough for a message.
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
    closest(typed, candidates).map_or_else(
        || fallback.into(),
        |near| format!("Did you mean \"{near}\"?"),
    )
}

/// Milliseconds since 1970 in RFC 3339.
pub fn timestamp(milliseconds: u64) -> String {
    const END_OF_9999: u64 = 253_402_300_799_999;
    let time =
        std::time::UNIX_EPOCH + std::time::Duration::from_millis(milliseconds.min(END_OF_9999));
    humantime::format_rfc3339_millis(time).to_string()
}

/// "1 tool", "2 tools".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The candidate that the user most likely meant.
pub(crate) fn closest<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const LONGEST_COMPARED: usize = 128;
    let folded = |name: &str| {
        name.chars()
            .take(LONGEST_COMPARED)
            .flat_map(char::to_lowercase)
            .collect::<String>()
    };
    let typed = folded(typed);
    let scored = candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&typed, &folded(candidate)), candidate));
    scored
        .filter(|(score, _)| *score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// A key that sorts as OpenClaw sorts names, by ICU's root order: punctuation, digits, then letters; accents break a
/// tie, then case. ICU's own tables would add a megabyte for the scripts that this orders by code point.
pub fn collation_key(name: &str) -> impl Ord + use<> {
    const PUNCTUATION: &str = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
    let (mut letters, mut accents, mut capitals) = (Vec::new(), Vec::new(), Vec::new());
    for c in name.nfd() {
        if is_combining_mark(c) {
            accents.push(c);
            continue;
        }
        letters.push(match PUNCTUATION.find(c) {
            Some(rank) => (0, rank),
            None => (
                1 + u8::from(c.is_alphanumeric()),
                c.to_lowercase().next().unwrap_or(c) as usize,
            ),
        });
        accents.push('\0');
        capitals.push(c.is_uppercase());
    }
    (letters, accents, capitals)
}

/// The longest server part of a tool name or a credential key.
pub(crate) const SAFE_SERVER_NAME_LENGTH: usize = 30;

/// A server's name as it appears in tool names and credential keys.
pub(crate) fn safe_server_name(name: &str) -> String {
    let mut safe = safe_name(name, "mcp");
    safe.truncate(SAFE_SERVER_NAME_LENGTH);
    safe
}

/// The trimmed name in `[A-Za-z0-9_-]`, starting with a letter. Each other UTF-16 unit becomes a dash, as in OpenClaw.
pub(crate) fn safe_name(name: &str, prefix: &str) -> String {
    let keep = |unit| {
        u8::try_from(unit)
            .ok()
            .filter(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
    };
    let safe: String = name
        .trim()
        .encode_utf16()
        .map(|unit| keep(unit).map_or('-', char::from))
        .collect();
    match safe.chars().next() {
        None => prefix.into(),
        Some(first) if first.is_ascii_alphabetic() => safe,
        Some(_) => format!("{prefix}-{safe}"),
    }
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
    fn any_name_is_one_argument_of_a_suggested_command() {
        for name in ["docs", "a'b\"<img> $(x) `y`", "two words"] {
            let words = shlex::split(&command_for("configure", name, "--enable")).unwrap();
            assert_eq!(words, ["openclaw-mcp", "configure", name, "--enable"]);
        }
        assert_eq!(
            command_for("configure", "-x", "--enable"),
            "openclaw-mcp configure --enable -- -x"
        );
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
