//! Finds a server's own error message in text that is not JSON-RPC.
//!
//! Nothing here cuts or trims the message. Core hides the secrets in it first, and would not
//! recognize a part of one.

use serde_json::Value;

/// A longer text is left out whole.
const MAX_TEXT_BYTES: usize = 64 << 10;
/// Where web frameworks and gateways put their message, the most telling place first.
const MESSAGE_POINTERS: [&str; 9] = [
    "/error/message",
    "/error_description",
    "/message",
    "/Message",
    "/detail",
    "/errors/0/message",
    "/msg",
    "/error",
    "/title",
];

/// The message in JSON of any shape, or plain text as it is. A web page gives `None`.
pub(super) fn message_in(text: &str) -> Option<String> {
    let content = text.trim_start_matches('\u{feff}').trim();
    if content.is_empty() || content.starts_with('<') || text.len() > MAX_TEXT_BYTES {
        return None;
    }
    let Ok(json) = serde_json::from_str::<Value>(content) else {
        return Some(text.to_owned());
    };
    let message = MESSAGE_POINTERS
        .iter()
        .filter_map(|pointer| json.pointer(pointer)?.as_str())
        .find(|message| !message.is_empty());
    match message.or(json.as_str()) {
        Some(message) => Some(message.to_owned()),
        None => Some(json.to_string()),
    }
}

/// Our sentence, which has no full stop yet, followed by the server's message if there is one.
pub(super) fn with_server_message(sentence: &str, message: Option<&str>) -> String {
    match message {
        Some(message) => format!("{sentence}: {message}"),
        None => format!("{sentence}."),
    }
}

#[cfg(test)]
#[test]
fn the_message_is_found_in_the_usual_places() {
    for (text, expected) in [
        (r#"{"error":{"message":"a\/b"}}"#, Some("a/b")),
        (r#"{"error":"code","error_description":"why"}"#, Some("why")),
        (r#"{"error":"Forbidden","message":"why"}"#, Some("why")),
        (r#"{"errors":[{"message":"why"}]}"#, Some("why")),
        (r#"{ "odd": 1 }"#, Some(r#"{"odd":1}"#)),
        (" not trimmed ", Some(" not trimmed ")),
        ("<html>Bad Gateway</html>", None),
        ("\n", None),
    ] {
        assert_eq!(message_in(text).as_deref(), expected, "{text}");
    }
}
