//! Turns the Gateway's events into ours, reading only the few fields that matter.

use std::convert::Infallible;

use serde::Deserialize;
use serde_json::Value;

use super::catch_up::Marks;
use super::{ApprovalKind, Bridge, Conversation, Event, Session};
use crate::json::text_of;
use crate::ports::GatewayEvent;
use crate::{RawJson, Result};

/// Each field is a `Value`, so that one of an odd type cannot cost the message.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Payload {
    session_key: Value,
    message_id: Value,
    message_seq: Value,
    sender_is_owner: Value,
    last_channel: Value,
    last_to: Value,
    last_account_id: Value,
    last_thread_id: Value,
    message: Option<Message>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    role: Value,
    content: Value,
    timestamp: Value,
    #[serde(rename = "__openclaw")]
    record: Option<Record>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Record {
    record_timestamp_ms: Value,
}

fn owned(value: &Value) -> Option<String> {
    text_of(value).map(Into::into)
}

fn first_text(content: Value) -> Option<String> {
    match content {
        Value::String(text) => Some(text),
        Value::Array(blocks) => blocks.iter().find_map(|block| block["text"].as_str()).map(Into::into),
        _ => None,
    }
}

impl Bridge {
    /// Returns only when the connection ends.
    pub(super) async fn take_events(&self, session: &Session, marks: &mut Marks) -> Result<Infallible> {
        let mut last_seq = None;
        loop {
            let GatewayEvent { name, seq, payload } = session.connection().next_event().await?;
            if seq.zip(last_seq).is_some_and(|(seq, last): (u64, u64)| seq > last.saturating_add(1)) {
                self.sync_approvals(session, true).await?;
                self.catch_up(session, marks).await?;
            }
            last_seq = seq.or(last_seq);
            match name.as_str() {
                "session.message" => self.take_message(payload, marks, true),
                "exec.approval.requested" => self.approval_opened(session, ApprovalKind::Exec, payload, true).await?,
                "plugin.approval.requested" => {
                    self.approval_opened(session, ApprovalKind::Plugin, payload, true).await?
                }
                "exec.approval.resolved" => self.approval_closed(session, ApprovalKind::Exec, payload).await?,
                "plugin.approval.resolved" => self.approval_closed(session, ApprovalKind::Plugin, payload).await?,
                _ => {}
            }
        }
    }

    /// The one way in, for a live message and for one that was caught up.
    pub(super) fn take_message(&self, raw: RawJson, marks: &mut Marks, is_live: bool) {
        let payload: Payload = raw.parse().unwrap_or_default();
        let Some(session_key) = owned(&payload.session_key) else { return };
        let (message, message_id, channel) =
            (payload.message.unwrap_or_default(), owned(&payload.message_id), owned(&payload.last_channel));
        let time_ms =
            message.record.and_then(|record| record.record_timestamp_ms.as_u64()).or(message.timestamp.as_u64());
        if !self.0.options.admits(Some(&session_key), channel.as_deref())
            || !marks.note(&session_key, message_id.as_deref(), time_ms, is_live)
        {
            return;
        }
        let (role, text) = (owned(&message.role), first_text(message.content));
        let is_owners = role.as_deref() == Some("user") && payload.sender_is_owner == true;
        if is_owners && text.as_deref().is_some_and(|text| self.takes_as_verdict(text)) {
            return;
        }
        let conversation = channel.zip(owned(&payload.last_to)).map(|(channel, to)| Conversation {
            session_key: session_key.clone(),
            channel: channel.to_lowercase(),
            to,
            account_id: owned(&payload.last_account_id),
            thread_id: Some(payload.last_thread_id).filter(|id| !id.is_null()),
            ..Conversation::default()
        });
        let message_seq = payload.message_seq.as_u64();
        self.0.queue.push(Event {
            session_key: Some(session_key),
            conversation,
            message_id,
            message_seq,
            role,
            text,
            raw: Some(raw),
            ..Event::default()
        });
    }
}
