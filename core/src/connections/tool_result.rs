//! The result of a tool that core itself offers.

use serde_json::{Value, json};

use crate::mcp::MAX_COMPOSED_BYTES;
use crate::{Error, ErrorKind, RawJson, Result};

/// The value as text, and as `structuredContent` too if a message has room for both.
pub(crate) fn structured_result(value: &Value) -> Result<RawJson> {
    let mut result = json!({"content": [{"type": "text", "text": value.to_string()}]});
    let text_only = RawJson::of(&result);
    if text_only.as_str().len() > MAX_COMPOSED_BYTES {
        let message = "The result is past the limit of 10 MiB for a message.";
        return Err(Error::new(ErrorKind::LimitExceeded, message)
            .with_hint("A client can fetch a large resource itself, with resources/read."));
    }
    result["structuredContent"] = value.clone();
    let both = RawJson::of(&result);
    if both.as_str().len() > MAX_COMPOSED_BYTES {
        return Ok(text_only);
    }
    Ok(both)
}

#[cfg(test)]
#[test]
fn a_large_value_is_sent_once_or_not_at_all() {
    let result_for =
        |mebibytes: usize| structured_result(&json!({"a": "x".repeat(mebibytes << 20)}));
    assert!(
        result_for(1)
            .unwrap()
            .as_str()
            .contains("structuredContent")
    );
    assert!(result_for(6).unwrap().as_str().len() < 7 << 20);
    crate::testing::assert_fails(result_for(10), "10 MiB");
}
