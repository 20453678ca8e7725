//! Remembers the last messages that this bridge sent.
//!
//! The transcript's copy of a sent message has the idempotency key.
//! It names neither the chat nor the channel's id.

use std::collections::VecDeque;

use super::Conversation;

const MAX_REMEMBERED: usize = 1000;

pub(super) struct SentMessage {
    idempotency_key: String,
    pub chat: Conversation,
    /// `None` until the Gateway has answered.
    pub channel_message_id: Option<String>,
}

#[derive(Default)]
pub(super) struct SentMessages {
    oldest_first: VecDeque<SentMessage>,
}

impl SentMessages {
    /// Call this before sending, since the message's event can come before the Gateway's answer.
    pub(super) fn remember(&mut self, idempotency_key: &str, chat: &Conversation) {
        if self.oldest_first.len() == MAX_REMEMBERED {
            self.oldest_first.pop_front();
        }
        self.oldest_first.push_back(SentMessage {
            idempotency_key: idempotency_key.into(),
            chat: chat.clone(),
            channel_message_id: None,
        });
    }

    pub(super) fn set_channel_id(&mut self, idempotency_key: &str, id: Option<String>) {
        let mut newest_first = self.oldest_first.iter_mut().rev();
        if let Some(sent) = newest_first.find(|sent| sent.idempotency_key == idempotency_key) {
            sent.channel_message_id = id;
        }
    }

    pub(super) fn with_key(&self, idempotency_key: &str) -> Option<&SentMessage> {
        let mut newest_first = self.oldest_first.iter().rev();
        newest_first.find(|sent| sent.idempotency_key == idempotency_key)
    }

    /// The chats of a session in which a sent message got this id from the channel.
    pub(super) fn chats_with_id(&self, session_key: &str, id: &str) -> Vec<Conversation> {
        self.oldest_first
            .iter()
            .filter(|sent| sent.chat.session_key == session_key)
            .filter(|sent| sent.channel_message_id.as_deref() == Some(id))
            .map(|sent| sent.chat.clone())
            .collect()
    }
}
