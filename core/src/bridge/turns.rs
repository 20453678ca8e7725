//! Hides the agent's replies to the messages that a confinement hides.
//!
//! A reply names no chat, and a shared session's route may have moved since it was written. So a
//! reply is visible only if the user's message that began its turn is visible too.

use super::Bridge;
use super::recipient::SessionChats;
use super::wire::{Message, StoredMessage};

/// Whether the user's message that began a turn may be seen.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Turn {
    Visible,
    Hidden,
}

impl Turn {
    pub(super) fn visible_if(is_visible: bool) -> Self {
        if is_visible {
            Self::Visible
        } else {
            Self::Hidden
        }
    }
}

impl Bridge {
    /// Whether the confinement can hide some of this session's turns and allow others.
    pub(super) fn may_hide_turns(&self, session: &SessionChats) -> bool {
        session.is_shared() && !self.options().channels.is_empty()
    }

    /// Whether only its turn tells which chat a message belongs to.
    pub(super) fn depends_on_turn(&self, session: &SessionChats, message: &Message) -> bool {
        let own_recipient = self.recipient_of_own(message.idempotency_key.as_deref());
        self.may_hide_turns(session) && !message.is_from_user() && own_recipient.is_none()
    }

    /// The indexes of the visible messages in a part of a transcript, which starts within `turn`.
    pub(super) fn visible_indexes(
        &self,
        session: &SessionChats,
        messages: &[StoredMessage],
        mut turn: Turn,
    ) -> Vec<usize> {
        let mut indexes = Vec::new();
        for (index, message) in messages.iter().enumerate() {
            let message = &message.fields;
            let is_admitted = self.admits_stored(session, message);
            if message.is_from_user() {
                turn = Turn::visible_if(is_admitted);
            }
            if is_admitted && (turn == Turn::Visible || !self.depends_on_turn(session, message)) {
                indexes.push(index);
            }
        }
        indexes
    }

    /// Notes that a user's message has just begun a turn.
    pub(super) fn begin_turn(&self, session: &SessionChats, turn: Turn) {
        let mut hidden = self.shared.sessions_in_hidden_turn.lock();
        if turn == Turn::Hidden && self.may_hide_turns(session) {
            hidden.insert(session.key.clone());
        } else {
            hidden.remove(&session.key);
        }
    }

    /// The turn that a session's newest message belongs to.
    pub(super) fn current_turn(&self, session: &SessionChats) -> Turn {
        let hidden = self.shared.sessions_in_hidden_turn.lock();
        Turn::visible_if(!hidden.contains(&session.key))
    }
}
