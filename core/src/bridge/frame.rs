//! Decodes the frame of an event.
//!
//! A message's frame is some 5 KB, of which a few fields matter. One pass over the frame picks them
//! out, and the payload is cut out only for a reader who wants it.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::wire::{Message, Origin};
use crate::RawJson;
use crate::base::tolerant::{or_default, text};
use crate::ports::{EventFrame, GatewayEvent, SessionMessage, SessionRoute};

pub(super) const MESSAGE_EVENT: &str = "session.message";

#[derive(Deserialize)]
struct Envelope<Payload> {
    event: String,
    seq: Option<u64>,
    payload: Option<Payload>,
}

/// The payload of `session.message`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct MessagePayload {
    #[serde(deserialize_with = "text")]
    session_key: Option<String>,
    #[serde(deserialize_with = "text")]
    message_id: Option<String>,
    #[serde(deserialize_with = "or_default")]
    message_seq: Option<u64>,
    #[serde(deserialize_with = "or_default")]
    sender_is_owner: bool,
    #[serde(deserialize_with = "text")]
    last_channel: Option<String>,
    #[serde(deserialize_with = "text")]
    last_to: Option<String>,
    #[serde(deserialize_with = "text")]
    last_account_id: Option<String>,
    #[serde(deserialize_with = "or_default")]
    last_thread_id: Option<Value>,
    #[serde(deserialize_with = "or_default")]
    origin: Origin,
    message: Option<Message>,
}

impl MessagePayload {
    /// `None` if the payload names no session.
    fn into_message(self) -> Option<Box<SessionMessage>> {
        let message = self.message.unwrap_or_default();
        Some(Box::new(SessionMessage {
            session_key: self.session_key?,
            id: self.message_id,
            seq: self.message_seq,
            time_ms: message.time_ms(),
            origin: message.origin(),
            sender_name: message.sender_name(),
            file_count: message.file_count(),
            idempotency_key: message.idempotency_key,
            role: message.role,
            text: message.text,
            is_from_owner: self.sender_is_owner,
            route: SessionRoute {
                channel: self.last_channel,
                to: self.last_to,
                account_id: self.last_account_id,
                thread_id: self.last_thread_id,
                origin_from: self.origin.from,
                origin_to: self.origin.to,
                origin_chat_type: self.origin.chat_type,
            },
        }))
    }
}

impl GatewayEvent {
    /// The event in a frame's text. `None` for any other frame.
    pub fn of_frame(text: &str) -> Option<Self> {
        let envelope: Envelope<MessagePayload> = match serde_json::from_str(text) {
            Ok(envelope) => envelope,
            // The payloads of other events can have any shape.
            Err(_) => {
                let envelope: Envelope<IgnoredAny> = serde_json::from_str(text).ok()?;
                Envelope {
                    event: envelope.event,
                    seq: envelope.seq,
                    payload: None,
                }
            }
        };
        let message = match envelope.payload {
            Some(payload) if envelope.event == MESSAGE_EVENT => payload.into_message(),
            _ => None,
        };
        Some(Self {
            name: envelope.event,
            seq: envelope.seq,
            message,
            frame: EventFrame { text: text.into() },
        })
    }

    /// The event's content, as the Gateway sent it.
    pub fn payload(&self) -> RawJson {
        self.frame.payload()
    }
}

impl EventFrame {
    /// The frame's payload, or null if it has none.
    pub(super) fn payload(&self) -> RawJson {
        match serde_json::from_str::<Envelope<RawJson>>(&self.text) {
            Ok(Envelope {
                payload: Some(payload),
                ..
            }) => payload,
            _ => RawJson::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_of_any_shape_keeps_its_number_and_its_payload() {
        let payloads = [
            r#"{"message":"text","n":1.10}"#,
            r#"{"sessionKey":7}"#,
            "[1]",
            "null",
        ];
        for payload in payloads {
            let frame = format!(r#"{{"event":"e","payload":{payload},"seq":3}}"#);
            let event = GatewayEvent::of_frame(&frame).unwrap();
            assert_eq!(event.name(), "e");
            assert_eq!(event.seq, Some(3));
            assert_eq!(event.payload().as_str(), payload);
        }
    }

    #[test]
    fn a_response_is_no_event() {
        let response = r#"{"type":"res","id":"1","payload":{}}"#;
        assert!(GatewayEvent::of_frame(response).is_none());
    }

    #[test]
    fn a_field_of_an_odd_type_does_not_cost_the_message() {
        let frame = r#"{"event": "session.message", "payload": {
            "sessionKey": "k", "messageSeq": 1e999, "lastTo": {},
            "message": {"role": "user", "content": [7, {"type": "image"}, {"text": "hi"}]}
        }}"#;
        let message = GatewayEvent::of_frame(frame).unwrap().message.unwrap();
        assert_eq!(message.text.as_deref(), Some("hi"));
        assert_eq!(message.seq, None);
    }
}
