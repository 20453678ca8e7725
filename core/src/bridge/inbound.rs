//! Turns the Gateway's events into ours.

use std::convert::Infallible;

use serde_json::Value;

use super::catch_up::Marks;
use super::{ApprovalKind, Bridge, Conversation, Event, Session};
use crate::Result;
use crate::ports::GatewayEvent;

fn owned(value: Value) -> Option<String> {
    let Value::String(text) = value else {
        return None;
    };
    Some(if text.trim().len() < text.len() {
        text.trim().into()
    } else {
        text
    })
    .filter(|text| !text.is_empty())
}

fn first_text(content: Value) -> Option<String> {
    match content {
        Value::String(text) => Some(text),
        Value::Array(blocks) => blocks
            .iter()
            .find_map(|block| block["text"].as_str())
            .map(Into::into),
        _ => None,
    }
}

impl Bridge {
    /// Returns only when the connection ends.
    pub(super) async fn take_events(
        &self,
        session: &Session,
        marks: &mut Marks,
    ) -> Result<Infallible> {
        let mut last_seq = 0_u64;
        loop {
            let event = session.connection().next_event().await?;
            let approval = match event.name() {
                "exec.approval.requested" => Some((ApprovalKind::Exec, true)),
                "plugin.approval.requested" => Some((ApprovalKind::Plugin, true)),
                "exec.approval.resolved" => Some((ApprovalKind::Exec, false)),
                "plugin.approval.resolved" => Some((ApprovalKind::Plugin, false)),
                _ => None,
            };
            match approval {
                Some((kind, true)) => {
                    self.approval_opened(session, kind, event.payload(), true)
                        .await?
                }
                Some((kind, false)) => self.approval_closed(session, kind, event.payload()).await?,
                None => {}
            }
            if event
                .seq
                .is_some_and(|seq| seq > last_seq.saturating_add(1))
            {
                self.sync_approvals(session, true).await?;
                self.catch_up(session, marks).await?;
            }
            last_seq = event.seq.unwrap_or(last_seq);
            if event.name() == "session.message" {
                self.take_message(event, marks, true);
            }
        }
    }

    /// The one way in, for a live message and for one that was caught up.
    pub(super) fn take_message(&self, event: GatewayEvent, marks: &mut Marks, is_live: bool) {
        let payload = *event.facts;
        let Some(session_key) = owned(payload.session_key) else {
            return;
        };
        let (message, message_id, channel) = (
            payload.message.unwrap_or_default(),
            owned(payload.message_id),
            owned(payload.last_channel),
        );
        let time_ms = message
            .record
            .and_then(|record| record.record_timestamp_ms.as_u64())
            .or(message.timestamp.as_u64());
        if !self
            .0
            .options
            .admits(Some(&session_key), channel.as_deref())
            || !marks.note(
                &session_key,
                message_id.as_deref(),
                (time_ms, payload.message_seq.as_u64()),
                is_live,
            )
        {
            return;
        }
        let (role, text) = (owned(message.role), first_text(message.content));
        let is_owners = role.as_deref() == Some("user") && payload.sender_is_owner == true;
        if is_owners
            && text
                .as_deref()
                .is_some_and(|text| self.takes_as_verdict(text))
        {
            return;
        }
        let conversation = channel
            .zip(owned(payload.last_to))
            .map(|(channel, to)| Conversation {
                session_key: session_key.clone(),
                channel: channel.to_lowercase(),
                to,
                account_id: owned(payload.last_account_id),
                thread_id: Some(payload.last_thread_id).filter(|id| !id.is_null()),
                ..Conversation::default()
            });
        let message_seq = payload.message_seq.as_u64();
        let message = Event {
            session_key: Some(session_key),
            conversation,
            message_id,
            message_seq,
            role,
            text,
            ..Event::default()
        };
        self.0.queue.push_with(message, Some(event.frame));
    }
}
