//! Remembers the last messages that this bridge sent.
//!
//! The transcript's copy of a sent message has the idempotency key, and lacks the channel's id.

use std::collections::VecDeque;

const MAX_REMEMBERED: usize = 1000;

pub(super) struct SentMessage {
    pub idempotency_key: String,
    pub channel_message_id: String,
    pub session_key: String,
}

#[derive(Default)]
pub(super) struct SentMessages {
    oldest_first: VecDeque<SentMessage>,
}

impl SentMessages {
    pub(super) fn remember(&mut self, message: SentMessage) {
        if self.oldest_first.len() == MAX_REMEMBERED {
            self.oldest_first.pop_front();
        }
        self.oldest_first.push_back(message);
    }

    pub(super) fn with_key(&self, idempotency_key: &str) -> Option<&SentMessage> {
        self.oldest_first
            .iter()
            .find(|sent| sent.idempotency_key == idempotency_key)
    }

    pub(super) fn has(&self, session_key: &str, channel_message_id: &str) -> bool {
        self.oldest_first.iter().any(|sent| {
            sent.session_key == session_key && sent.channel_message_id == channel_message_id
        })
    }
}
