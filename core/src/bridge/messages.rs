//! Looks up single messages of a session, and what they hold besides text.

use serde::Serialize;
use serde_json::{Value, json};

use super::Bridge;
use super::counts::MESSAGES_TO_SEARCH;
use super::recipient::SessionChats;
use super::wire::{self, Lookup, MessageParts, StoredMessage};
use crate::base::text::excerpt;
use crate::{Error, ErrorKind, RawJson, Result};

/// The most messages that one request asks for.
pub(super) const MAX_MESSAGES: u32 = 200;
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
    /// What a message holds besides text.
    /// `limit` bounds the search on a Gateway that cannot look messages up.
    pub async fn attachments(
        &self,
        session_key: &str,
        message_id: &str,
        limit: Option<u32>,
    ) -> Result<MessageAttachments> {
        let limit = MESSAGES_TO_SEARCH.check(limit)?;
        let session = self.session_to_read(session_key).await?;
        let message = self.visible_message(&session, message_id, limit).await?;
        Ok(MessageAttachments {
            attachments: attachments_of(&message.raw),
            message: message.raw,
        })
    }

    /// Like [`Self::readable_session`].
    /// Without a confinement, an unknown key is a session that has no messages.
    pub(super) async fn session_to_read(&self, session_key: &str) -> Result<SessionChats> {
        match self.readable_session(session_key).await {
            Err(error) if error.kind() == ErrorKind::NotFound && !self.options().is_confined() => {
                Ok(SessionChats::without_route(session_key))
            }
            outcome => outcome,
        }
    }

    /// The message with this id in the transcript. One that the confinement hides is not found.
    pub(super) async fn visible_message(
        &self,
        session: &SessionChats,
        message_id: &str,
        search_limit: u32,
    ) -> Result<StoredMessage> {
        let found = self.find_message(&session.key, message_id, search_limit);
        let Some(message) = found.await? else {
            return Err(no_such_message(message_id));
        };
        if !self.admits_single(session, &message.fields).await? {
            return Err(no_such_message(message_id));
        }
        Ok(message)
    }

    /// The number of a transcript's newest message, or 0.
    pub(super) async fn last_seq(&self, session_key: &str) -> Result<u64> {
        let last = self.last_messages(session_key, 1).await?.pop();
        Ok(last.and_then(|last| last.fields.seq()).unwrap_or(0))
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
