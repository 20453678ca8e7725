//! Reads the messages of a session.

use serde::Serialize;
use serde_json::{Value, json};

use super::wire::{self, Lookup, MessageParts, StoredMessage};
use super::{Bridge, Count};
use crate::base::text::excerpt;
use crate::{Error, ErrorKind, RawJson, Result};

/// The most messages that one request asks for.
pub(super) const MAX_MESSAGES: u32 = 200;
const MESSAGES_TO_READ: Count = Count {
    name: "limit",
    default: 20,
    max: MAX_MESSAGES,
};
const MESSAGES_TO_SEARCH: Count = Count {
    name: "limit",
    default: 100,
    max: MAX_MESSAGES,
};

/// A message, and what it holds besides text.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct MessageAttachments {
    /// Its content blocks other than text, and its media.
    pub attachments: Vec<Value>,
    /// The message.
    pub message: RawJson,
}

pub(super) fn no_such_message(id: &str) -> Error {
    let id = excerpt(id, 200);
    let message = format!("That conversation has no message with the id {id}.");
    Error::new(ErrorKind::NotFound, message)
}

impl Bridge {
    /// The last `limit` messages (20 by default, 200 at most), oldest first.
    pub async fn messages(&self, session_key: &str, limit: Option<u32>) -> Result<Vec<RawJson>> {
        let limit = MESSAGES_TO_READ.check(limit)?;
        self.check_admitted(session_key).await?;
        let messages = self.last_messages(session_key, limit).await?;
        Ok(messages.into_iter().map(|message| message.raw).collect())
    }

    /// What a message holds besides text. `limit` bounds the search on a Gateway that cannot look messages up.
    pub async fn attachments(
        &self,
        session_key: &str,
        message_id: &str,
        limit: Option<u32>,
    ) -> Result<MessageAttachments> {
        let limit = MESSAGES_TO_SEARCH.check(limit)?;
        self.check_admitted(session_key).await?;
        let Some(message) = self.find_message(session_key, message_id, limit).await? else {
            return Err(no_such_message(message_id));
        };
        Ok(MessageAttachments {
            attachments: attachments_of(&message.raw),
            message: message.raw,
        })
    }

    /// The end of a transcript, oldest first. The caller has checked the confinement.
    pub(super) async fn last_messages(
        &self,
        session_key: &str,
        limit: u32,
    ) -> Result<Vec<StoredMessage>> {
        let params = json!({"key": session_key, "limit": limit});
        let history = self.read("sessions.get", params).await?;
        Ok(wire::messages_in(&history))
    }

    /// The message with this id in the transcript. The caller has checked the confinement.
    pub(super) async fn find_message(
        &self,
        session_key: &str,
        message_id: &str,
        search_limit: u32,
    ) -> Result<Option<StoredMessage>> {
        if self.session().await?.offers("chat.message.get") {
            let params = json!({"sessionKey": session_key, "messageId": message_id});
            let lookup: Lookup = wire::read(&self.read("chat.message.get", params).await?);
            if !lookup.ok {
                return Ok(None);
            }
            return Ok(lookup.message.map(StoredMessage::new));
        }
        let messages = self.last_messages(session_key, search_limit).await?;
        Ok(messages
            .into_iter()
            .find(|message| message.fields.id() == Some(message_id)))
    }
}

fn attachments_of(message: &RawJson) -> Vec<Value> {
    let parts: MessageParts = wire::read(message);
    let mut attachments = Vec::new();
    for block in parts.content {
        if block.get("type").and_then(Value::as_str) != Some("text") {
            attachments.push(block.into());
        }
    }
    for media in parts.record.media {
        if !media.is_empty() {
            attachments.push(json!({"type": "openclaw_media", "media": media}));
        }
    }
    attachments
}
