//! Turns the Gateway's events into ours.

use std::convert::Infallible;

use super::approvals::NewApprovals;
use super::frame::MESSAGE_EVENT;
use super::marks::{Arrival, Marks};
use super::{ApprovalKind, Bridge, Conversation, Event, Session};
use crate::Result;
use crate::ports::{GatewayEvent, SessionRoute};

impl Bridge {
    /// Returns only when the connection ends.
    pub(super) async fn take_events(
        &self,
        session: &Session,
        marks: &mut Marks,
    ) -> Result<Infallible> {
        let mut last_seq = 0_u64;
        loop {
            let event = session.next_event().await?;
            self.take_approval(session, &event).await?;
            if let Some(seq) = event.seq {
                if seq > last_seq.saturating_add(1) {
                    tracing::warn!(last_seq, seq, "the Gateway skipped events");
                    self.sync_approvals(session, NewApprovals::Queue).await?;
                    self.catch_up(session, marks).await?;
                }
                last_seq = seq;
            }
            if event.name() == MESSAGE_EVENT {
                self.take_message(event, marks, Arrival::Live);
            }
        }
    }

    /// Does nothing for an event that is not about an approval.
    async fn take_approval(&self, session: &Session, event: &GatewayEvent) -> Result<()> {
        let (kind, stage) = match event.name().split_once('.') {
            Some(("exec", stage)) => (ApprovalKind::Exec, stage),
            Some(("plugin", stage)) => (ApprovalKind::Plugin, stage),
            _ => return Ok(()),
        };
        match stage {
            "approval.requested" => {
                self.approval_opened(session, kind, event.payload(), NewApprovals::Queue)
                    .await
            }
            "approval.resolved" => self.approval_closed(session, kind, event.payload()).await,
            _ => Ok(()),
        }
    }

    /// Queues a message, unless it is ruled out, was seen before, or answers a permission prompt.
    pub(super) fn take_message(&self, event: GatewayEvent, marks: &mut Marks, arrival: Arrival) {
        let Some(message) = event.message else {
            tracing::warn!("dropped a message whose session cannot be read");
            return;
        };
        let channel = message.route.channel.as_deref();
        if !self.options().admits(Some(&message.session_key), channel) {
            return;
        }
        let is_new = marks.record(&message, arrival);
        if !is_new {
            return;
        }
        if message.is_from_owner
            && message.role.as_deref() == Some("user")
            && let Some(text) = &message.text
            && self.settle_permission(text)
        {
            return;
        }
        let queued = Event {
            conversation: conversation_of(&message.session_key, message.route),
            session_key: Some(message.session_key),
            message_id: message.id,
            message_seq: message.seq,
            role: message.role,
            text: message.text,
            ..Event::default()
        };
        self.shared.queue.push_message(queued, event.frame);
    }
}

fn conversation_of(session_key: &str, route: SessionRoute) -> Option<Conversation> {
    Some(Conversation {
        channel: route.channel?.to_lowercase(),
        to: route.to?,
        session_key: session_key.into(),
        account_id: route.account_id,
        thread_id: route.thread_id,
        ..Conversation::default()
    })
}
