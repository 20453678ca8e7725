//! Turns the Gateway's events into ours.

use std::convert::Infallible;

use super::approvals::NewApprovals;
use super::frame::MESSAGE_EVENT;
use super::marks::{Arrival, Marks};
use super::outreach::is_agent_session;
use super::recipient::SessionChats;
use super::turns::Turn;
use super::{ApprovalKind, Bridge, Conversation, Event, Session};
use crate::Result;
use crate::ports::{GatewayEvent, MessageOrigin};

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
        // A message that is ruled out matters only if it may be an answer in the permission chat.
        if !self.options().admits_key(Some(&message.session_key))
            && self.shared.permission_chat.is_none()
        {
            return;
        }
        let is_new = marks.record(&message, arrival);
        if !is_new {
            return;
        }
        let session = SessionChats::of_event(message.session_key, message.route);
        let is_from_user = message.role.as_deref() == Some("user");
        let chat = if is_from_user {
            session.chat_of(&message.origin)
        } else {
            self.recipient_of_own(message.idempotency_key.as_deref())
        };
        let is_admitted = self.admits_message(&session, &message.origin, chat.as_ref());
        if is_from_user {
            self.begin_turn(&session, Turn::visible_if(is_admitted));
        } else if chat.is_none() && self.current_turn(&session) == Turn::Hidden {
            return;
        }

        // The Gateway may take a client's question for the agent as the owner's word, which it is
        // not.
        let is_owners_word =
            is_from_user && message.is_from_owner && !is_agent_session(&session.key);
        if is_owners_word
            && (is_admitted || self.is_permission_chat(chat.as_ref()))
            && let Some(text) = &message.text
            && self.settle_permission(text)
        {
            return;
        }
        if !is_admitted {
            return;
        }

        let mut queued = Event {
            session_key: Some(session.key.clone()),
            message_id: message.id,
            message_seq: message.seq,
            role: message.role,
            text: message.text,
            sender_name: message.sender_name,
            file_count: message.file_count,
            ..Event::default()
        };
        if let MessageOrigin::Chat(origin) = message.origin {
            queued.channel = Some(origin.channel);
        }
        if is_from_user && let Some(chat) = &chat {
            queued.to = Some(chat.to.clone());
        }
        queued.conversation = self.conversation_of_event(session, chat);
        self.shared.queue.push_message(queued, event.frame);
    }

    /// The message's own chat where that is known, and otherwise its session's route.
    fn conversation_of_event(
        &self,
        session: SessionChats,
        chat: Option<Conversation>,
    ) -> Option<Conversation> {
        match chat {
            // The first message to a new recipient was sent without a session.
            Some(chat) => Some(Conversation {
                session_key: session.key,
                ..chat
            }),
            None if self.admits_route(&session) => session.route,
            None => None,
        }
    }
}
