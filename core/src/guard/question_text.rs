//! A held call as a person reads it: whole, and with nothing hidden.

use std::fmt;

use unicode_normalization::char::is_combining_mark;

use crate::RawJson;
use crate::ports::HeldCall;

/// The text on one line, with an escape such as `\u{200b}` for each character that cannot be seen.
pub(crate) fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_invisible(c) {
            shown.extend(c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    shown
}

fn is_invisible(c: char) -> bool {
    match c {
        ' '..='~' => false,
        // Unicode counts these as marks, letters or symbols, but they draw nothing.
        '\u{34f}'
        | '\u{115f}'..='\u{1160}'
        | '\u{17b4}'..='\u{17b5}'
        | '\u{180b}'..='\u{180f}'
        | '\u{2800}'
        | '\u{3164}'
        | '\u{fe00}'..='\u{fe0f}'
        | '\u{ffa0}'
        | '\u{e0000}'..='\u{e0fff}' => true,
        _ if is_combining_mark(c) => false,
        // Rust escapes controls, format characters, odd spaces and unassigned code points.
        _ => c.escape_debug().len() > 1,
    }
}

/// The same JSON without white space, and without needless escapes, which could disguise a word.
///
/// A tree would lose long numbers and repeated keys, and the server gets both.
pub(super) fn plain_json(json: &RawJson) -> RawJson {
    let mut plain = String::new();
    let mut rest = json.as_str();
    while let Some(start) = rest.find('"') {
        plain.extend(rest[..start].split_whitespace());
        let (literal, after) = rest[start..].split_at(string_length(&rest[start..]));
        match serde_json::from_str::<String>(literal) {
            Ok(text) => plain += RawJson::of(&text).as_str(),
            // It holds half a character, which only an escape can express.
            Err(_) => plain += literal,
        }
        rest = after;
    }
    plain.extend(rest.split_whitespace());
    serde_json::from_str(&plain).unwrap_or_else(|_| json.clone())
}

/// The bytes of the JSON string at the start of the text, with both quotes.
fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    for (index, byte) in text.bytes().enumerate().skip(1) {
        if byte == b'"' && !is_escaped {
            return index + 1;
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    text.len()
}

/// Four lines: the client, the server, the tool and the arguments. No field can add a line.
impl fmt::Display for HeldCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (label, name) in [
            ("Client", &self.client),
            ("Server", &self.server),
            ("Tool", &self.tool),
        ] {
            writeln!(f, "{label}: {}", visible(name))?;
        }
        write!(f, "Arguments: {}", visible(self.arguments.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn what_cannot_be_seen_is_spelt_out_and_other_scripts_stay() {
        assert_eq!(
            visible("a\u{200b}\u{e0041}\u{fe0f}\u{a0}\u{202e}\u{1b}\n"),
            r"a\u{200b}\u{e0041}\u{fe0f}\u{a0}\u{202e}\u{1b}\u{a}"
        );
        let ordinary = r#"é "ไม่" हिंदी 漢字 🦀 \ '"#;
        assert_eq!(visible(ordinary), ordinary);
    }

    #[test]
    fn long_numbers_and_repeated_keys_stay_and_disguises_go() {
        let text = "{ \"n\": 123456789012345678901234567890,\r\n \"n\": \"\\u0072m \\\\\", \"h\": \"\\ud83d\" }";
        assert_eq!(
            plain_json(&serde_json::from_str(text).unwrap()).as_str(),
            r#"{"n":123456789012345678901234567890,"n":"rm \\","h":"\ud83d"}"#
        );
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn plain_json_keeps_the_value(key in "[a\"\\\\ é\n]{0,6}", text in "[a\"\\\\ é\n]{0,6}") {
            let value: Value = json!({key: [text, 1, {"": null}]});
            let indented: RawJson = serde_json::from_str(&format!("{value:#}")).unwrap();
            assert_eq!(plain_json(&indented).as_str(), value.to_string());
        }
    }
}
