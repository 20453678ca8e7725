//! Sends a question to a chat, and waits for that chat's next message.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::counts::REPLY_TIMEOUT_MS;
use super::delivery::Delivery;
use super::wire::{self, Message};
use super::{Bridge, Conversation, Event, OutgoingMessage};
use crate::{RawJson, Result};

/// On these channels, a later message of a chat has a higher number as its id.
const CHANNELS_WITH_ORDERED_IDS: [&str; 2] = ["telegram", "discord"];

/// A question for the person in a chat.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ChatQuestion {
    /// The message to send.
    pub message: OutgoingMessage,
    /// How long to wait for the reply: 30 s by default, 5 min at most.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub timeout_ms: Option<u32>,
}

/// What became of a [`ChatQuestion`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ChatAnswer {
    /// The result of sending, as [`Bridge::send`] gives it.
    pub result: RawJson,
    /// The chat's next message, unless the time ran out.
    pub reply: Option<Event>,
    /// The cursor to go on from: the reply's, or else the last one before the question.
    pub cursor: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct EventPayload {
    message: Message,
}

impl Bridge {
    /// Sends a message as [`Self::send`] does, and waits for the next message that a user writes in
    /// the same chat.
    pub async fn ask(&self, session_key: &str, question: &ChatQuestion) -> Result<ChatAnswer> {
        let timeout = Duration::from_millis(REPLY_TIMEOUT_MS.check(question.timeout_ms)?.into());
        let queue = &self.shared.queue;
        let _permit = queue.admit_waiter()?;
        let destination = self.destination(session_key, &question.message).await?;
        let chat = &destination.chat;
        let cursor_before = self.last_cursor();
        let result = self.send_to(&destination, &question.message).await?;
        let question_id = wire::read::<Delivery>(&result).message_id;
        let waiting = async {
            let mut cursor = cursor_before;
            loop {
                let event = queue.next_where(cursor, |event| is_from(event, chat)).await;
                if !was_written_before(&event, question_id.as_deref()) {
                    return event;
                }
                cursor = event.cursor;
            }
        };
        let reply = self.wait_up_to(timeout, waiting).await;
        Ok(ChatAnswer {
            result,
            cursor: reply.as_ref().map_or(cursor_before, |reply| reply.cursor),
            reply,
        })
    }
}

/// Whether a user wrote the message in this chat.
/// A question that is in no thread can be answered in any.
fn is_from(event: &Event, chat: &Conversation) -> bool {
    let (Some(_), Some(own_chat)) = (&event.to, &event.conversation) else {
        return false;
    };
    let is_in_thread = chat.thread_id.is_none() || own_chat.thread() == chat.thread();
    own_chat.is_same_chat(chat) && is_in_thread
}

/// A message enters the transcript only when the agent's turn ends, so an old one can arrive after
/// the question.
fn was_written_before(event: &Event, question_id: Option<&str>) -> bool {
    let channel = event.channel.as_deref().unwrap_or_default();
    let Some(raw) = &event.raw else {
        return false;
    };
    let payload: EventPayload = wire::read(raw);
    let number = |id: Option<&str>| id?.parse::<u64>().ok();
    let written = number(payload.message.channel_message_id());
    match (written, number(question_id)) {
        (Some(written), Some(asked)) => {
            CHANNELS_WITH_ORDERED_IDS.contains(&channel) && written < asked
        }
        _ => false,
    }
}
