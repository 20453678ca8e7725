//! Reads and writes JSON-RPC messages, and keeps their payloads raw.

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::{Reply, RpcError};
use crate::base::text::well_formed;
use crate::{RawJson, RawObject};

/// The largest message that we read or relay.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// The largest message that the official SDK reads on stdio. A longer one ends its connection.
pub const SDK_MAX_MESSAGE_BYTES: usize = 10 << 20;

/// The largest result that we compose ourselves. It leaves room for the message around it.
pub const MAX_COMPOSED_BYTES: usize = SDK_MAX_MESSAGE_BYTES - (128 << 10);

/// Most messages fit in this many bytes, with their line end.
const USUAL_MESSAGE_BYTES: usize = 1000;

/// One JSON-RPC message.
#[derive(Debug, PartialEq)]
pub enum Message {
    Request {
        id: RawJson,
        method: String,
        params: RawObject,
    },
    Notification {
        method: String,
        params: RawObject,
    },
    Response {
        id: RawJson,
        reply: Reply,
    },
}

#[derive(Deserialize)]
struct Incoming<'a> {
    jsonrpc: Option<IgnoredAny>,
    id: Option<RawJson>,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "even_if_null")]
    result: Option<RawJson>,
    error: Option<RawJson>,
}

/// A `result` of `null` is still a result.
fn even_if_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<RawJson>, D::Error> {
    RawJson::deserialize(deserializer).map(Some)
}

/// An error that lacks JSON-RPC's shape still fails its request, and becomes the message.
fn error_from(error: &RawJson) -> RpcError {
    match error.parse::<RpcError>() {
        Some(parsed) if !parsed.message.is_empty() || parsed.code != 0 => parsed,
        _ => {
            let message = error.parse().unwrap_or_else(|| error.as_str().to_owned());
            RpcError::new(RpcError::INTERNAL, message)
        }
    }
}

impl Message {
    /// Gives `None` for any other text, such as a banner or a line of a JSON log.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim_start_matches('\u{feff}').trim_start();
        if !text.starts_with('{') {
            return None;
        }
        let text = well_formed(text);
        let incoming: Incoming<'_> = serde_json::from_str(&text).ok()?;
        incoming.jsonrpc?;

        let Some(method) = incoming.method else {
            let reply = match incoming.error {
                Some(error) => Err(error_from(&error)),
                None => Ok(incoming.result?),
            };
            let id = incoming.id.unwrap_or_default();
            return Some(Self::Response { id, reply });
        };
        // Parameters that are no object count as none, so the method can name what is missing.
        let params = incoming
            .params
            .and_then(|params| serde_json::from_str(params.get()).ok())
            .unwrap_or_default();
        Some(match incoming.id {
            Some(id) => Self::Request { id, method, params },
            None => Self::Notification { method, params },
        })
    }

    /// Like [`Self::parse`], and also takes the batches that the protocol of 2025-03-26 allows.
    pub fn parse_all(text: &str) -> Vec<Self> {
        if let Some(single) = Self::parse(text) {
            return vec![single];
        }
        let Ok(batch) = serde_json::from_str::<Vec<&RawValue>>(text) else {
            return Vec::new();
        };
        batch
            .iter()
            .filter_map(|item| Self::parse(item.get()))
            .collect()
    }
}

#[derive(Serialize)]
struct Outgoing<'a, Id, Params> {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Id>,
    #[serde(flatten)]
    body: Body<'a, Params>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Body<'a, Params> {
    Call { method: &'a str, params: Params },
    Success { result: &'a RawJson },
    Failure { error: &'a RpcError },
}

/// Writes a message on one line.
fn encode<Id: Serialize, Params: Serialize>(id: Option<Id>, body: Body<'_, Params>) -> String {
    let payload_bytes = match &body {
        Body::Success { result } => result.as_str().len(),
        Body::Call { .. } | Body::Failure { .. } => 0,
    };
    let message = Outgoing {
        jsonrpc: "2.0",
        id,
        body,
    };
    let mut bytes = Vec::with_capacity(payload_bytes + USUAL_MESSAGE_BYTES);
    if let Err(cause) = serde_json::to_writer(&mut bytes, &message) {
        tracing::warn!(category = ?cause.classify(), "a message could not be written as JSON");
    }
    // Within JSON, a line break can only be white space that came with a raw value.
    let mut from = 0;
    while let Some(offset) = memchr::memchr2(b'\n', b'\r', &bytes[from..]) {
        from += offset;
        bytes[from] = b' ';
    }
    // serde_json writes only UTF-8.
    String::from_utf8(bytes).unwrap_or_default()
}

/// The text of a request.
pub fn request(id: u64, method: &str, params: &impl Serialize) -> String {
    encode(Some(id), Body::Call { method, params })
}

/// The text of a notification.
pub fn notification(method: &str, params: &impl Serialize) -> String {
    encode(None::<()>, Body::Call { method, params })
}

/// The text of a response.
pub fn response(id: &RawJson, reply: &Reply) -> String {
    let body: Body<'_, ()> = match reply {
        Ok(result) => Body::Success { result },
        Err(error) => Body::Failure { error },
    };
    encode(Some(id), body)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_passes_through_on_one_line() {
        let text =
            "\u{feff}{\"jsonrpc\":\"2.0\",\"id\":\"a\",\"result\":{\n\"x\": 1.50,\"s\":\"\\n\"}}";
        let Some(Message::Response { id, reply }) = Message::parse(text) else {
            panic!("no response")
        };
        assert_eq!(
            response(&id, &reply),
            r#"{"jsonrpc":"2.0","id":"a","result":{ "x": 1.50,"s":"\n"}}"#
        );
    }

    #[test]
    fn an_error_of_any_shape_answers_its_request() {
        for (error, expected) in [
            (r#""cut \ud83d""#, "cut \u{fffd}"),
            (r#"{"reason":"why"}"#, r#"{"reason":"why"}"#),
            (r#"{"message":"why"}"#, "why"),
        ] {
            let text = format!(r#"{{"jsonrpc":"2.0","id":1,"error":{error}}}"#);
            let Some(Message::Response { reply, .. }) = Message::parse(&text) else {
                panic!("no response in {text}")
            };
            assert_eq!(reply.unwrap_err().message, expected);
        }
    }

    #[test]
    fn logs_and_banners_are_no_messages() {
        for noise in [
            "ready",
            "",
            "[1]",
            r#"{"id":1,"method":"GET"}"#,
            r#"{"jsonrpc":"2.0","id":1}"#,
        ] {
            assert_eq!(Message::parse_all(noise), [], "{noise}");
        }
    }

    #[test]
    fn a_batch_gives_each_of_its_messages() {
        let batch = r#"[{"jsonrpc":"2.0","method":"a"},{"jsonrpc":"2.0","id":1,"result":null}]"#;
        assert_eq!(Message::parse_all(batch).len(), 2);
    }
}
