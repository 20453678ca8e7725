//! Makes the best of a reply that cannot be decoded, so that its call does not wait in vain.

use openclaw_mcp_core::{Error, ErrorKind};
use serde::de::IgnoredAny;

use super::error_text::{message_in, with_server_message};

/// What Python's `json.dumps` and others write for a number that JSON cannot express.
const NON_FINITE_NUMBERS: [&str; 4] = ["-Infinity", "Infinity", "-NaN", "NaN"];

/// The text with `null` for each such number, as JavaScript writes it. `None` if it has none.
pub(super) fn without_non_finite_numbers(text: &str) -> Option<String> {
    let has_any = |text: &str| NON_FINITE_NUMBERS.iter().any(|word| text.contains(word));
    if !has_any(text) {
        return None;
    }
    let mut mended = String::with_capacity(text.len());
    let mut rest = text;
    while !rest.is_empty() {
        let (piece, after) = split_first_piece(rest);
        rest = after;
        if piece.starts_with('"') || !has_any(piece) {
            mended.push_str(piece);
            continue;
        }
        let mut piece = piece.to_owned();
        for word in NON_FINITE_NUMBERS {
            piece = piece.replace(word, "null");
        }
        mended.push_str(&piece);
    }
    (mended != text).then_some(mended)
}

/// Splits off one JSON string with its quotes, or else all that comes before the next string.
fn split_first_piece(text: &str) -> (&str, &str) {
    if !text.starts_with('"') {
        return text.split_at(text.find('"').unwrap_or(text.len()));
    }
    let mut is_escaped = false;
    for (index, byte) in text.bytes().enumerate().skip(1) {
        if byte == b'"' && !is_escaped {
            return text.split_at(index + 1);
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    (text, "")
}

/// The top-level keys of text that starts like a JSON object, as far as they can be read.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Outline {
    /// The id, if it is a number such as we send.
    pub id: Option<u64>,
    pub has_result_or_error: bool,
    has_jsonrpc: bool,
    has_method: bool,
    has_other_key: bool,
}

impl Outline {
    /// The outline of what may be a response. Any other text, such as a log line, gives `None`.
    pub(super) fn of_response(text: &str) -> Option<Self> {
        let mut rest = text.trim_start_matches('\u{feff}').trim_start();
        if !rest.starts_with('{') {
            return None;
        }
        let mut outline = Self::default();
        let mut depth = 0_isize;
        while !rest.is_empty() {
            let (piece, after) = split_first_piece(rest);
            rest = after;
            if !piece.starts_with('"') {
                depth += piece.matches(['{', '[']).count().cast_signed();
                depth -= piece.matches(['}', ']']).count().cast_signed();
            } else if depth == 1
                && let Some(value) = after.trim_start().strip_prefix(':')
            {
                outline.add_member(piece.trim_matches('"'), value);
            }
        }
        (!outline.has_method).then_some(outline)
    }

    /// Whether the keys are those of JSON-RPC. A log record may have an id and a result too.
    pub(super) fn is_json_rpc(&self) -> bool {
        self.has_jsonrpc || (self.has_result_or_error && !self.has_other_key)
    }

    /// `value` is all the text that follows the key's colon.
    fn add_member(&mut self, key: &str, value: &str) {
        match key {
            "id" => {
                let value = value.trim_start().trim_start_matches('"');
                let digits = value.split(|c: char| !c.is_ascii_digit()).next();
                self.id = digits.and_then(|digits| digits.parse().ok());
            }
            "jsonrpc" => self.has_jsonrpc = true,
            "method" => self.has_method = true,
            "result" | "error" => self.has_result_or_error = true,
            _ => self.has_other_key = true,
        }
    }
}

/// Why the text is not JSON, if it is not. The reason quotes none of it.
pub(super) fn syntax_error(text: &str) -> Option<serde_json::Error> {
    serde_json::from_str::<IgnoredAny>(text.trim_start_matches('\u{feff}')).err()
}

/// The error for a request that was answered with this text.
pub(super) fn error_for(text: &str) -> Error {
    let message = match syntax_error(text) {
        Some(cause) if text.trim_start().starts_with(['{', '[']) => {
            format!("Its answer is not valid JSON: {cause}.")
        }
        _ => with_server_message(
            "Its answer is not an MCP message",
            message_in(text).as_deref(),
        ),
    };
    Error::new(ErrorKind::Protocol, message)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn answered_id(text: &str) -> Option<u64> {
        Outline::of_response(text).filter(Outline::is_json_rpc)?.id
    }

    #[test]
    fn the_id_is_read_from_the_top_level_of_a_broken_reply() {
        for text in [
            r#"{"jsonrpc":"2.0","id":7,"result":{"id":1,"cut"#,
            r#"{"result":{"id":1,"x":undefined,"s":"}\""}, "id" : "7"}"#,
            r#"{"jsonrpc":"2.0","id":7}"#,
        ] {
            assert_eq!(answered_id(text), Some(7), "{text}");
        }
    }

    #[test]
    fn a_log_line_or_a_request_answers_nothing() {
        for text in [
            r#"Sending {"jsonrpc":"2.0","id":7,"result":{"cut"#,
            r#"{"level":"info","id":7,"result":"ok"}"#,
            r#"{"jsonrpc":"2.0","id":7,"method":"ping","params":{"cut"#,
        ] {
            assert_eq!(answered_id(text), None, "{text}");
        }
    }

    proptest::proptest! {
        #![proptest_config(openclaw_mcp_core::testing::seeded())]

        #[test]
        fn only_numbers_are_replaced(string in r#"(NaN|-Infinity|["\\é ]){0,6}"#) {
            let text = format!("[NaN,{},-Infinity, Infinity]", json!(string));
            let mended = without_non_finite_numbers(&text).unwrap();
            let parsed: Value = serde_json::from_str(&mended).unwrap();
            assert_eq!(parsed, json!([null, string, null, null]));
        }

        #[test]
        fn no_part_of_a_reply_names_another_id(length in 0_usize..70) {
            let text = r#"{"result":{"id":1,"é":["\"id\":2",{"id":3}]},"jsonrpc":"2.0","id":7}"#;
            let part: String = text.chars().take(length).collect();
            assert!(matches!(answered_id(&part), None | Some(7)));
        }
    }
}
