//! The HTTP headers that repeat parts of a stateless request, so that gateways can route it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
pub use rmcp::transport::common::http_header::*;

/// Any text as a header value: as it is where that is safe, and otherwise in base64.
pub fn encode(text: &str) -> String {
    let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && text.trim() == text
        && !text.starts_with(BASE64_HEADER_PREFIX);
    if is_plain {
        text.into()
    } else {
        format!(
            "{BASE64_HEADER_PREFIX}{}{BASE64_HEADER_SUFFIX}",
            BASE64_STANDARD.encode(text)
        )
    }
}

/// The reverse of [`encode`].
pub fn decode(value: &str) -> Option<String> {
    match value
        .strip_prefix(BASE64_HEADER_PREFIX)
        .and_then(|rest| rest.strip_suffix(BASE64_HEADER_SUFFIX))
    {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
        None => Some(value.into()),
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(openclaw_mcp_core::testing::seeded())]
    #[test]
    fn any_text_stays_text_in_a_header(text in r"(=\?base64\?)?[a \t\r\né?=]{0,8}") {
        let value = encode(&text);
        assert!(value.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' '));
        assert_eq!(value.trim(), value);
        assert_eq!(decode(&value), Some(text));
    }
}
