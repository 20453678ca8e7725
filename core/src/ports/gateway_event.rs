//! An event of a Gateway, kept as the frame that it came in.
//!
//! A message's frame is some 5 KB, of which a few fields matter. They are picked out in the one pass that decodes the
//! frame, and the payload is cut out only for a reader who wants it.

use serde::Deserialize;
use serde_json::Value;

use crate::RawJson;

/// An event of a Gateway.
#[derive(Debug)]
pub struct GatewayEvent {
    pub(crate) name: String,
    /// Counts the events of one connection from 1.
    pub(crate) seq: Option<u64>,
    pub(crate) facts: Box<MessageFacts>,
    pub(crate) frame: EventFrame,
}

/// The text of an event's frame.
#[derive(Debug)]
pub(crate) struct EventFrame(Box<str>);

#[derive(Deserialize)]
struct Envelope<Payload> {
    event: String,
    seq: Option<u64>,
    payload: Option<Payload>,
}

/// Each field is a `Value`, so that one of an odd type cannot cost the message.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct MessageFacts {
    pub session_key: Value,
    pub message_id: Value,
    pub message_seq: Value,
    pub sender_is_owner: Value,
    pub last_channel: Value,
    pub last_to: Value,
    pub last_account_id: Value,
    pub last_thread_id: Value,
    pub message: Option<Message>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Message {
    pub role: Value,
    pub content: Value,
    pub timestamp: Value,
    #[serde(rename = "__openclaw")]
    pub record: Option<Record>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Record {
    pub record_timestamp_ms: Value,
}

impl GatewayEvent {
    /// The event in a frame's text. `None` for any other frame.
    pub fn of_frame(text: &str) -> Option<Self> {
        let of_odd_shape = || {
            let Envelope::<RawJson> {
                event,
                seq,
                payload,
            } = serde_json::from_str(text).ok()?;
            Some(Envelope {
                event,
                seq,
                payload: payload.and_then(|raw| serde_json::from_value(raw.to_value()).ok()),
            })
        };
        let Envelope {
            event,
            seq,
            payload,
        } = serde_json::from_str(text).ok().or_else(of_odd_shape)?;
        Some(Self {
            name: event,
            seq,
            facts: payload.unwrap_or_default(),
            frame: EventFrame(text.into()),
        })
    }

    /// Such as `session.message`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its content, as the Gateway sent it.
    pub fn payload(&self) -> RawJson {
        self.frame.payload()
    }
}

impl EventFrame {
    pub(crate) fn payload(&self) -> RawJson {
        serde_json::from_str(&self.0)
            .ok()
            .and_then(|envelope: Envelope<RawJson>| envelope.payload)
            .unwrap_or_default()
    }

    pub(crate) fn size(&self) -> usize {
        self.0.len()
    }
}

#[cfg(test)]
#[test]
fn an_event_of_any_shape_keeps_its_number_and_its_payload() {
    for payload in [
        r#"{"message":"text","n":1.10}"#,
        r#"{"sessionKey":7}"#,
        "[1]",
        "null",
    ] {
        let event =
            GatewayEvent::of_frame(&format!(r#"{{"event":"e","payload":{payload},"seq":3}}"#))
                .unwrap();
        assert_eq!(
            (event.name(), event.seq, event.payload().as_str()),
            ("e", Some(3), payload)
        );
    }
    assert!(GatewayEvent::of_frame(r#"{"type":"res","id":"1","payload":{}}"#).is_none());
}
