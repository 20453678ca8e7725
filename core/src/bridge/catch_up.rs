//! Fetches the messages that arrived unseen, so that each enters the queue once and in order, or a gap does.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use serde_json::{Value, json};

use super::conversations::{MAX_MESSAGES, SessionPages, id_of, messages_in};
use super::{Bridge, Conversation, Event, EventKind, Session};
use crate::ports::GatewayEvent;
use crate::{ErrorKind, RawJson, Result};

const MAX_MARKS: usize = 10_000;
/// A session's `updatedAt` can trail its last message.
const UPDATE_SLACK_MS: u64 = 60_000;

/// How far each session has been seen. All times are the Gateway's.
pub(super) struct Marks {
    sessions: HashMap<String, Mark>,
    /// Of a session without a mark, every message from this time on is new.
    floor_ms: u64,
    /// Nothing before this time is unseen.
    seen_until_ms: u64,
    /// How many messages to ask for, of the sessions whose tail was too large for one frame.
    shorter_tails: HashMap<String, u32>,
}

#[derive(Default)]
struct Mark {
    last_id: String,
    last_time_ms: u64,
    last_seq: Option<u64>,
    /// What was caught up and may yet arrive live.
    caught_up: HashSet<String>,
}

impl Marks {
    pub(super) fn since(time_ms: u64) -> Self {
        Self {
            sessions: HashMap::new(),
            floor_ms: time_ms,
            seen_until_ms: time_ms,
            shorter_tails: HashMap::new(),
        }
    }

    /// Notes a message with its time and its number, and says whether it is new.
    pub(super) fn note(
        &mut self,
        session_key: &str,
        id: Option<&str>,
        place: (Option<u64>, Option<u64>),
        is_live: bool,
    ) -> bool {
        let Some(mark) = self.sessions.get_mut(session_key) else {
            if self.sessions.len() >= MAX_MARKS {
                self.forget_older_half();
            }
            self.sessions.insert(session_key.into(), Mark::default());
            return self.note(session_key, id, place, is_live);
        };
        let (time_ms, seq) = (place.0.unwrap_or(mark.last_time_ms), place.1);
        if let Some(id) = id {
            if !is_live {
                mark.caught_up.insert(id.into());
            } else if mark.caught_up.remove(id) {
                return false;
            } else if !mark.caught_up.is_empty()
                && (time_ms, seq) < (mark.last_time_ms, mark.last_seq)
            {
                // It was on its way during the catching up, which passed it over.
                return true;
            } else {
                // Live events come in order, so whatever was caught up is behind this one.
                mark.caught_up = HashSet::new();
            }
            id.clone_into(&mut mark.last_id);
        }
        (mark.last_time_ms, mark.last_seq) = (mark.last_time_ms.max(time_ms), seq);
        if is_live {
            self.seen_until_ms = self.seen_until_ms.max(mark.last_time_ms);
        }
        true
    }

    fn forget_older_half(&mut self) {
        let mut times: Vec<u64> = self
            .sessions
            .values()
            .map(|mark| mark.last_time_ms)
            .collect();
        let median = *times.select_nth_unstable(MAX_MARKS / 2).1;
        self.sessions.retain(|_, mark| mark.last_time_ms > median);
        self.floor_ms = self.floor_ms.max(median + 1);
    }

    /// How many messages at the start of this tail have been seen. `None` if it does not reach back to a seen one.
    fn seen_in(&self, session_key: &str, tail: &[Value]) -> Option<usize> {
        let mark = self.sessions.get(session_key);
        let by_id = mark.and_then(|mark| {
            tail.iter()
                .rposition(|message| id_of(message) == Some(&mark.last_id))
        });
        let new_from = mark
            .map_or(0, |mark| mark.last_time_ms + 1)
            .max(self.floor_ms);
        by_id
            .or_else(|| tail.iter().rposition(|message| time_of(message) < new_from))
            .map(|last_seen| last_seen + 1)
    }
}

fn time_of(message: &Value) -> u64 {
    message["__openclaw"]["recordTimestampMs"]
        .as_u64()
        .or(message["timestamp"].as_u64())
        .unwrap_or(0)
}

/// A stored message in the shape of a live one.
fn as_event(row: &Value, message: &Value) -> Option<GatewayEvent> {
    let (route, record) = (
        Conversation::of(row).unwrap_or_default(),
        &message["__openclaw"],
    );
    let mut payload = json!({
        "sessionKey": row["key"], "messageId": id_of(message), "messageSeq": record["seq"], "senderIsOwner": record["senderIsOwner"], "message": message,
        "lastChannel": route.channel, "lastTo": route.to, "lastAccountId": route.account_id, "lastThreadId": route.thread_id,
    });
    payload
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| !value.is_null() && *value != ""));
    GatewayEvent::of_frame(&json!({"event": "session.message", "payload": payload}).to_string())
}

impl Bridge {
    /// Nothing is queued before all is fetched, so a second cut leaves the marks fit for another try.
    pub(super) async fn catch_up(&self, session: &Session, marks: &mut Marks) -> Result<()> {
        let (rows, is_whole) = self
            .changed_sessions(session, marks.seen_until_ms.saturating_sub(UPDATE_SLACK_MS))
            .await?;
        let mut gaps: Vec<Option<String>> = if is_whole { Vec::new() } else { vec![None] };
        let mut missed = Vec::new();
        for row in &rows {
            let key = row["key"].as_str().unwrap_or_default();
            let limit = marks
                .shorter_tails
                .get(key)
                .copied()
                .unwrap_or(MAX_MESSAGES);
            let outcome = match limit {
                0 => Err(crate::Error::unsupported("messages of that size")),
                _ => {
                    session
                        .request("sessions.get", json!({"key": key, "limit": limit}))
                        .await
                }
            };
            let tail: Vec<Value> = match outcome {
                // That has ended the connection.
                Err(oversized) if oversized.kind() == ErrorKind::LimitExceeded => {
                    marks.shorter_tails.insert(key.into(), limit / 12);
                    return Err(oversized);
                }
                Err(refused) if refused.kind() != ErrorKind::Unavailable => {
                    gaps.push(Some(key.into()));
                    continue;
                }
                outcome => messages_in(&outcome?)
                    .iter()
                    .map(RawJson::to_value)
                    .collect(),
            };
            let seen = marks.seen_in(key, &tail);
            if seen.is_none()
                && tail.first().is_some_and(|first| {
                    first["__openclaw"]["seq"]
                        .as_u64()
                        .map_or(tail.len() >= limit as usize, |seq| seq > 1)
                })
            {
                gaps.push(Some(key.into()));
            }
            // Sorting by time mixes the sessions, and must not reorder one.
            let mut latest = 0;
            for message in tail[seen.unwrap_or(0)..]
                .iter()
                .filter(|message| message["role"] == "user" || message["role"] == "assistant")
            {
                latest = time_of(message).max(latest);
                missed.extend(as_event(row, message).map(|event| (latest, event)));
            }
        }
        gaps.into_iter().for_each(|session_key| {
            self.0.queue.push(Event {
                kind: EventKind::MessageGap,
                session_key,
                ..Event::default()
            })
        });
        missed.sort_by_key(|(time, _)| *time);
        missed
            .into_iter()
            .for_each(|(_, event)| self.take_message(event, marks, false));
        marks.seen_until_ms = marks.seen_until_ms.max(session.hello().time_ms);
        marks.shorter_tails.clear();
        Ok(())
    }

    /// The sessions that changed from that time on, and whether that is all of them.
    async fn changed_sessions(
        &self,
        session: &Session,
        since_ms: u64,
    ) -> Result<(Vec<Value>, bool)> {
        let (mut pages, mut rows) = (
            SessionPages::new(json!({"limit": MAX_MESSAGES})),
            Vec::new(),
        );
        while let Some(params) = pages.next_request() {
            let page = match session.request("sessions.list", params).await {
                Err(refused) if refused.kind() != ErrorKind::Unavailable => break,
                outcome => outcome?,
            };
            pages.add(&page, |row| {
                match row["updatedAt"]
                    .as_u64()
                    .is_some_and(|time| time < since_ms)
                {
                    // Pinned sessions come first, whatever their age.
                    true if row["pinned"] == true => ControlFlow::Continue(()),
                    true => ControlFlow::Break(()),
                    false => {
                        rows.extend(self.admits_row(row).then(|| row.clone()));
                        ControlFlow::Continue(())
                    }
                }
            });
        }
        Ok((rows, pages.is_complete))
    }
}
