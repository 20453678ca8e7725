//! How much of an event, a message or a conversation a tool's result holds.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::table;
use crate::RawJson;
use crate::bridge::{ChatMessage, Conversation, Event, EventKind};

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Detail {
    /// What a model needs to read and to answer.
    Compact,
    /// All that the Gateway sent.
    Full,
}

impl Detail {
    pub fn event(self, event: &Event) -> RawJson {
        // The payload of any other event is what it has to say.
        if self == Self::Full || event.kind != EventKind::Message {
            return RawJson::of(event);
        }
        without_nulls(json!({
            "cursor": event.cursor,
            "type": event.kind,
            "sessionKey": event.session_key,
            "messageId": event.message_id,
            "role": event.role,
            "to": event.to,
            "senderName": event.sender_name,
            "fileCount": event.file_count,
            "text": event.text,
        }))
    }

    pub fn message(self, message: ChatMessage) -> RawJson {
        if self == Self::Full {
            return message.raw;
        }
        without_nulls(json!({
            "messageId": message.message_id,
            "role": message.role,
            "to": message.to,
            "senderName": message.sender_name,
            "fileCount": message.file_count,
            "text": message.text,
        }))
    }

    pub fn conversation(self, conversation: &Conversation) -> RawJson {
        if self == Self::Full {
            return RawJson::of(conversation);
        }
        without_nulls(json!({
            "sessionKey": conversation.session_key,
            "channel": conversation.channel,
            "to": conversation.to,
            "label": conversation.label,
            "displayName": conversation.display_name,
            "unread": conversation.unread,
            "shared": conversation.shared,
        }))
    }

    /// A tool's result. Some clients show a model only the text, so that always holds the data.
    pub fn result(self, data: &impl Serialize) -> ToolResult {
        let data = RawJson::of(data);
        let text = match self {
            Self::Compact => table::as_text(&data.to_value()),
            Self::Full => data.as_str().into(),
        };
        ToolResult {
            content: vec![json!({"type": "text", "text": text})],
            structured_content: data,
        }
    }
}

/// The result of a tool call that succeeded.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ToolResult {
    pub content: Vec<Value>,
    structured_content: RawJson,
}

fn without_nulls(mut object: Value) -> RawJson {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object.into()
}
