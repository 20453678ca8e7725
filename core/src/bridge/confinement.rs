//! Decides which sessions and messages a confined bridge may see.

use serde_json::json;

use super::recipient::SessionChats;
use super::wire::{self, Described, Message};
use super::{Bridge, Conversation};
use crate::base::text::{excerpt, non_blank};
use crate::ports::MessageOrigin;
use crate::{Error, ErrorKind, Result};

/// A session that is ruled out gets the same error as one that does not exist.
pub(super) fn no_such_conversation(session_key: &str) -> Error {
    let key = excerpt(session_key, 200);
    let message = format!("There is no conversation with the key {key}.");
    Error::new(ErrorKind::NotFound, message).with_hint("List the conversations to see their keys.")
}

impl Bridge {
    /// The session, if any of its messages may be seen.
    /// The Gateway's own key is judged, since a key can be an alias.
    pub(super) async fn readable_session(&self, session_key: &str) -> Result<SessionChats> {
        let Some(key) = non_blank(Some(session_key)) else {
            return Err(no_such_conversation(session_key));
        };
        let params = json!({"key": key, "includeDerivedTitles": true, "includeLastMessage": true});
        let described: Described = wire::read(&self.read("sessions.describe", params).await?);
        match described.session.as_ref().and_then(SessionChats::of_row) {
            Some(session) if self.may_read(&session) => Ok(session),
            _ => Err(no_such_conversation(session_key)),
        }
    }

    /// A shared session may hold messages of an allowed channel, wherever its route points now.
    pub(super) fn may_read(&self, session: &SessionChats) -> bool {
        self.options().admits_key(Some(&session.key))
            && (session.is_shared() || self.options().admits_channel(session.route_channel()))
    }

    pub(super) fn admits_route(&self, session: &SessionChats) -> bool {
        self.options()
            .admits(Some(&session.key), session.route_channel())
    }

    /// Judges a message by its own channel where that is known, and otherwise by its session's
    /// route.
    pub(super) fn admits_message(
        &self,
        session: &SessionChats,
        origin: &MessageOrigin,
        chat: Option<&Conversation>,
    ) -> bool {
        let channel = match (origin, chat) {
            (MessageOrigin::Chat(origin), _) => Some(origin.channel.as_str()),
            (_, Some(chat)) => Some(chat.channel.as_str()),
            (_, None) => session.route_channel(),
        };
        self.options().admits(Some(&session.key), channel)
    }

    pub(super) fn admits_stored(&self, session: &SessionChats, message: &Message) -> bool {
        let sent_to = self.recipient_of_own(message.idempotency_key.as_deref());
        self.admits_message(session, &message.origin(), sent_to.as_ref())
    }

    /// The chat that a message went to, if this bridge sent it.
    pub(super) fn recipient_of_own(&self, idempotency_key: Option<&str>) -> Option<Conversation> {
        let key = idempotency_key?;
        let sent = self.shared.sent.lock();
        Some(sent.with_key(key)?.chat.clone())
    }
}
