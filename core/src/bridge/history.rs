//! Reads a session's messages a page at a time, from the newest back.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Bridge;
use super::counts::MESSAGES_TO_READ;
use super::messages::{MAX_MESSAGES, no_such_message};
use super::recipient::SessionChats;
use super::turns::Turn;
use super::wire::{self, Message, StoredMessage};
use crate::base::text::non_blank;
use crate::base::tolerant::or_default;
use crate::{RawJson, Result};

/// How many requests one page may take, where the confinement hides most messages.
const MAX_REQUESTS: usize = 10;
/// The longest text that `chat.history` can give. By default it cuts far shorter ones.
const MAX_TEXT_CHARACTERS: u32 = 500_000;

/// Which messages of a session are wanted.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct MessageQuery {
    /// How many: 20 by default, 200 at most.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub limit: Option<u32>,
    /// Only those before the message with this id in the transcript. By default, the last ones.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub before: Option<String>,
}

/// Messages of one session.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct MessagePage {
    /// The messages, oldest first.
    pub messages: Vec<ChatMessage>,
    /// Whether the session has earlier messages.
    pub has_more: bool,
}

/// One message of a transcript.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ChatMessage {
    /// The message's id in the transcript.
    pub message_id: Option<String>,
    /// Who wrote it, such as `user` or `assistant`.
    pub role: Option<String>,
    /// Its first text.
    pub text: Option<String>,
    /// The chat that a user's message came from, where that is known.
    pub to: Option<String>,
    /// The name of the user who wrote it.
    pub sender_name: Option<String>,
    /// How many files came with it, if any did.
    pub file_count: Option<u32>,
    /// The whole message, as the Gateway sent it.
    pub raw: RawJson,
}

/// The result of `chat.history`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct HistoryPage {
    messages: Vec<RawJson>,
    #[serde(deserialize_with = "or_default")]
    has_more: bool,
    #[serde(deserialize_with = "or_default")]
    next_offset: Option<u64>,
}

/// A place in a transcript, from which to read back.
struct Position {
    /// Only messages with a lower number are wanted.
    seq: u64,
    /// How many messages to skip, counted from the newest.
    offset: u64,
}

impl Position {
    /// The place before a message, in a transcript whose newest message has `last_seq`.
    fn before(seq: u64, last_seq: u64) -> Self {
        let offset = last_seq.saturating_sub(seq).saturating_add(1);
        Self { seq, offset }
    }
}

impl Bridge {
    /// The last `limit` messages (20 by default, 200 at most), oldest first.
    pub async fn messages(&self, session_key: &str, limit: Option<u32>) -> Result<Vec<RawJson>> {
        let query = MessageQuery {
            limit,
            before: None,
        };
        let page = self.message_page(session_key, &query).await?;
        Ok(page.messages.into_iter().map(|one| one.raw).collect())
    }

    /// The last messages of a session, or those before one of its messages.
    pub async fn message_page(
        &self,
        session_key: &str,
        query: &MessageQuery,
    ) -> Result<MessagePage> {
        let limit = MESSAGES_TO_READ.check(query.limit)?;
        let session = self.session_to_read(session_key).await?;
        let mut found = Vec::new();
        // The place to go on from. `None` once the start of the transcript is reached.
        let mut position = None;
        if let Some(id) = non_blank(query.before.as_deref()) {
            position = Some(self.position_before(&session, id).await?);
        } else {
            found = self.last_messages(&session.key, limit).await?;
            let first_seq = found.first().and_then(|first| first.fields.seq());
            let last_seq = found.last().and_then(|last| last.fields.seq());
            if let (Some(first_seq @ 2..), Some(last_seq)) = (first_seq, last_seq)
                && found.len() >= limit as usize
            {
                position = Some(Position::before(first_seq, last_seq));
            }
        }
        // A turn that began before the messages at hand is not known to be visible.
        let first_turn = Turn::visible_if(position.is_none());
        let mut visible = self.visible_indexes(&session, &found, first_turn);
        for _ in 0..MAX_REQUESTS {
            let Some(from) = &position else { break };
            if visible.len() >= limit as usize {
                break;
            }
            let (earlier, next) = self.read_back(&session, from, limit).await?;
            found.splice(0..0, earlier);
            position = next;
            let first_turn = Turn::visible_if(position.is_none());
            visible = self.visible_indexes(&session, &found, first_turn);
        }
        let surplus = visible.len().saturating_sub(limit as usize);
        let mut messages = Vec::new();
        for (index, message) in found.into_iter().enumerate() {
            if visible[surplus..].contains(&index) {
                messages.push(describe(&session, message));
            }
        }
        Ok(MessagePage {
            messages,
            has_more: position.is_some() || surplus > 0,
        })
    }

    /// Whether a message that was looked up alone may be seen. Its turn is read if that decides.
    pub(super) async fn admits_single(
        &self,
        session: &SessionChats,
        message: &Message,
    ) -> Result<bool> {
        if !self.admits_stored(session, message) {
            return Ok(false);
        }
        if !self.depends_on_turn(session, message) {
            return Ok(true);
        }
        let Some(seq) = message.seq() else {
            return Ok(false);
        };
        let position = Position::before(seq, self.last_seq(&session.key).await?);
        let (earlier, next) = self.read_back(session, &position, MAX_MESSAGES).await?;
        match earlier.iter().rfind(|one| one.fields.is_from_user()) {
            Some(start_of_turn) => Ok(self.admits_stored(session, &start_of_turn.fields)),
            None => Ok(next.is_none()),
        }
    }

    async fn position_before(&self, session: &SessionChats, id: &str) -> Result<Position> {
        let message = self.visible_message(session, id, MAX_MESSAGES).await?;
        let seq = message.fields.seq().ok_or_else(|| no_such_message(id))?;
        Ok(Position::before(seq, self.last_seq(&session.key).await?))
    }

    /// The messages before a place, hidden ones too and oldest first, and the place before those.
    async fn read_back(
        &self,
        session: &SessionChats,
        from: &Position,
        limit: u32,
    ) -> Result<(Vec<StoredMessage>, Option<Position>)> {
        let hides_messages = !self.options().channels.is_empty();
        let params = json!({
            "sessionKey": session.key,
            "offset": from.offset,
            "limit": if hides_messages { MAX_MESSAGES } else { limit },
            "maxChars": MAX_TEXT_CHARACTERS,
        });
        let page: HistoryPage = wire::read(&self.read("chat.history", params).await?);
        let mut messages: Vec<_> = page.messages.into_iter().map(StoredMessage::new).collect();
        // A new message shifts the offsets, so a page can repeat messages.
        messages.retain(|message| message.fields.seq().is_some_and(|seq| seq < from.seq));
        let first_seq = messages.first().and_then(|first| first.fields.seq());
        let next = match page.next_offset {
            Some(offset) if page.has_more => Some(Position {
                seq: first_seq.unwrap_or(from.seq),
                offset,
            }),
            _ => None,
        };
        Ok((messages, next))
    }
}

fn describe(session: &SessionChats, message: StoredMessage) -> ChatMessage {
    let fields = message.fields;
    let mut chat = None;
    if fields.is_from_user() {
        chat = session.chat_of(&fields.origin());
    }
    ChatMessage {
        message_id: fields.id().map(Into::into),
        to: chat.map(|chat| chat.to),
        sender_name: fields.sender_name(),
        file_count: fields.file_count(),
        role: fields.role,
        text: fields.text,
        raw: message.raw,
    }
}
