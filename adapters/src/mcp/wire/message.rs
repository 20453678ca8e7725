//! Reads and writes single messages.

use openclaw_mcp_core::ports::{Reply, RpcError};
use openclaw_mcp_core::text::well_formed;
use openclaw_mcp_core::{RawJson, RawObject};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

/// One JSON-RPC message.
#[derive(Debug, PartialEq)]
#[expect(missing_docs, reason = "the members of JSON-RPC 2.0")]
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
    jsonrpc: Option<serde::de::IgnoredAny>,
    id: Option<RawJson>,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "even_if_null")]
    result: Option<RawJson>,
    error: Option<RawJson>,
}

fn even_if_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<RawJson>, D::Error> {
    RawJson::deserialize(deserializer).map(Some)
}

/// An error of another shape is still one.
fn error_in(error: &RawJson) -> RpcError {
    error
        .parse()
        .unwrap_or_else(|| RpcError::new(RpcError::INTERNAL, error.as_str()))
}

impl Message {
    /// `None` for anything else, such as a banner or a line of a JSON log.
    pub fn parse(text: &str) -> Option<Self> {
        let text = &well_formed(text.trim_start_matches('\u{feff}').trim_start());
        let incoming: Incoming<'_> = text
            .starts_with('{')
            .then(|| serde_json::from_str(text).ok())??;
        incoming.jsonrpc?;
        let params = incoming
            .params
            .and_then(|params| serde_json::from_str(params.get()).ok())
            .unwrap_or_default();
        Some(match (incoming.method, incoming.id) {
            (Some(method), Some(id)) => Self::Request { id, method, params },
            (Some(method), None) => Self::Notification { method, params },
            (None, id) => Self::Response {
                id: id.unwrap_or_default(),
                reply: incoming
                    .error
                    .map(|error| Err(error_in(&error)))
                    .or(incoming.result.map(Ok))?,
            },
        })
    }

    /// Like [`Self::parse`], and takes the batches that the protocol of 2025-03-26 allowed.
    pub fn parse_all(text: &str) -> Vec<Self> {
        match Self::parse(text) {
            Some(single) => vec![single],
            None => serde_json::from_str::<Vec<&RawValue>>(text)
                .unwrap_or_default()
                .iter()
                .filter_map(|item| Self::parse(item.get()))
                .collect(),
        }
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

/// On one line: within JSON, a line break can only be white space that came with a raw value.
fn encode<Id: Serialize, Params: Serialize>(id: Option<Id>, body: Body<'_, Params>) -> String {
    // Most messages fit, with their line end.
    let mut bytes = Vec::with_capacity(1000);
    let _ = serde_json::to_writer(
        &mut bytes,
        &Outgoing {
            jsonrpc: "2.0",
            id,
            body,
        },
    );
    let text = String::from_utf8(bytes).unwrap_or_default();
    if text.contains('\n') || text.contains('\r') {
        text.replace(['\n', '\r'], " ")
    } else {
        text
    }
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
    encode::<_, ()>(
        Some(id),
        reply.as_ref().map_or_else(
            |error| Body::Failure { error },
            |result| Body::Success { result },
        ),
    )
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
        let answer = Message::parse(r#"{"jsonrpc":"2.0","id":1,"error":"cut \ud83d"}"#);
        assert!(
            matches!(answer, Some(Message::Response { reply: Err(error), .. }) if error.message.contains("cut"))
        );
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
        assert_eq!(
            Message::parse_all(
                r#"[{"jsonrpc":"2.0","method":"a"},{"jsonrpc":"2.0","id":1,"result":null}]"#
            )
            .len(),
            2
        );
    }
}
