//! Fetches the messages that arrived unseen, so that each enters the queue once and in order, or a
//! gap does.

use serde::Serialize;
use serde_json::{Value, json};

use super::frame::MESSAGE_EVENT;
use super::marks::{Arrival, Marks};
use super::messages::MAX_MESSAGES;
use super::recipient::SessionChats;
use super::session_pages::{ROWS_PER_PAGE, SessionPages};
use super::wire::{self, Origin, SessionRow, StoredMessage};
use super::{Bridge, Conversation, Event, EventKind, Session};
use crate::ports::GatewayEvent;
use crate::{ErrorKind, RawJson, RawObject, Result};

/// A session's `updatedAt` can be this much older than its last message.
const UPDATE_LAG_MS: u64 = 60_000;
/// After an answer that was too large, the next request asks for this fraction: 16 messages, then
/// 1, then none.
const LIMIT_DIVISOR: u32 = 12;

/// The sessions that changed since some time.
struct ChangedSessions {
    rows: Vec<SessionRow>,
    is_complete: bool,
}

/// What one session got unseen.
struct Unseen {
    /// Oldest first.
    messages: Vec<StoredMessage>,
    /// Whether there are earlier ones, which cannot be fetched.
    has_gap: bool,
}

impl Unseen {
    const ONLY_A_GAP: Self = Self {
        messages: Vec::new(),
        has_gap: true,
    };
}

impl Bridge {
    /// Nothing is queued before all is fetched, so a second disconnect leaves the marks fit for
    /// another try.
    pub(super) async fn catch_up(&self, session: &Session, marks: &mut Marks) -> Result<()> {
        let since_ms = marks.seen_until_ms.saturating_sub(UPDATE_LAG_MS);
        let changed = self.changed_sessions(session, since_ms).await?;
        // A gap without a key stands for any session.
        let mut gaps = Vec::new();
        if !changed.is_complete {
            gaps.push(None);
        }
        let mut missed = Vec::new();
        for row in &changed.rows {
            let Some(key) = &row.key else { continue };
            let unseen = fetch_unseen(session, key, marks).await?;
            if unseen.has_gap {
                gaps.push(Some(key.clone()));
            }
            // The sort below mixes the sessions by time, and must keep the order within each.
            let mut sort_time_ms = 0;
            for message in &unseen.messages {
                sort_time_ms = sort_time_ms.max(message.fields.time_ms().unwrap_or(0));
                if let Some(event) = as_live_event(row, message) {
                    missed.push((sort_time_ms, event));
                }
            }
        }
        tracing::info!(messages = missed.len(), gaps = gaps.len(), "caught up");
        for session_key in gaps {
            self.shared.queue.push(Event {
                kind: EventKind::MessageGap,
                session_key,
                ..Event::default()
            });
        }
        missed.sort_by_key(|(time_ms, _)| *time_ms);
        for (_, event) in missed {
            self.take_message(event, marks, Arrival::CaughtUp);
        }
        marks.seen_until_ms = marks.seen_until_ms.max(session.hello().time_ms);
        marks.reduced_limits.clear();
        Ok(())
    }

    async fn changed_sessions(&self, session: &Session, since_ms: u64) -> Result<ChangedSessions> {
        let mut pages = SessionPages::new(json!({"limit": ROWS_PER_PAGE}));
        let mut rows = Vec::new();
        while let Some(params) = pages.next_request() {
            let page = match session.request("sessions.list", params).await {
                Ok(page) => page,
                Err(lost) if lost.kind() == ErrorKind::Unavailable => return Err(lost),
                Err(error) => {
                    tracing::warn!(kind = ?error.kind(), "cannot list the sessions to catch up");
                    break;
                }
            };
            for row in pages.new_rows(&page) {
                let is_unchanged = row.updated_at.is_some_and(|time_ms| time_ms < since_ms);
                // Pinned sessions come first, whatever their age. The others come newest first.
                if is_unchanged && !row.pinned {
                    return Ok(ChangedSessions {
                        rows,
                        is_complete: true,
                    });
                }
                let chats = SessionChats::of_row(&row);
                if !is_unchanged && chats.is_some_and(|chats| self.may_read(&chats)) {
                    rows.push(row);
                }
            }
        }
        Ok(ChangedSessions {
            rows,
            is_complete: pages.is_complete(),
        })
    }
}

async fn fetch_unseen(session: &Session, key: &str, marks: &mut Marks) -> Result<Unseen> {
    let limit = *marks.reduced_limits.get(key).unwrap_or(&MAX_MESSAGES);
    if limit == 0 {
        tracing::warn!("a session's last message is too large to catch up");
        return Ok(Unseen::ONLY_A_GAP);
    }
    let params = json!({"key": key, "limit": limit});
    let mut messages = match session.request("sessions.get", params).await {
        Ok(history) => wire::messages_in(&history),
        // A frame that is too large has ended the connection.
        Err(too_large) if too_large.kind() == ErrorKind::LimitExceeded => {
            let reduced = limit / LIMIT_DIVISOR;
            marks.reduced_limits.insert(key.into(), reduced);
            return Err(too_large);
        }
        Err(lost) if lost.kind() == ErrorKind::Unavailable => return Err(lost),
        Err(error) => {
            tracing::warn!(kind = ?error.kind(), "cannot read a session to catch up");
            return Ok(Unseen::ONLY_A_GAP);
        }
    };
    let has_earlier_messages = match messages.first().and_then(|first| first.fields.seq()) {
        Some(seq) => seq > 1,
        None => messages.len() >= limit as usize,
    };
    let seen = marks.count_seen(key, &messages);
    messages.drain(..seen.unwrap_or(0));
    messages.retain(|message| message.fields.is_part_of_the_chat());
    Ok(Unseen {
        messages,
        has_gap: seen.is_none() && has_earlier_messages,
    })
}

/// The payload of a live message, as far as a stored one can fill it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LivePayload<'a> {
    session_key: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message_seq: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sender_is_owner: Option<bool>,
    message: &'a RawJson,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_channel: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_to: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_account_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_thread_id: Option<&'a Value>,
    origin: &'a Origin,
}

fn as_live_event(row: &SessionRow, message: &StoredMessage) -> Option<GatewayEvent> {
    let conversation = Conversation::of_row(row);
    let route = conversation.as_ref();
    let record = message.fields.record.as_ref();
    let payload = LivePayload {
        session_key: row.key.as_deref(),
        message_id: message.fields.id(),
        message_seq: message.fields.seq(),
        sender_is_owner: record.and_then(|record| record.sender_is_owner),
        message: &message.raw,
        last_channel: route.map(|route| route.channel.as_str()),
        last_to: route.map(|route| route.to.as_str()),
        last_account_id: route.and_then(|route| route.account_id.as_deref()),
        last_thread_id: route.and_then(|route| route.thread_id.as_ref()),
        origin: &row.origin,
    };
    let frame = RawObject::default()
        .with("event", &MESSAGE_EVENT)
        .with("payload", &payload);
    GatewayEvent::of_frame(RawJson::of(&frame).as_str())
}
