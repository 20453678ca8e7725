//! Records how far each session has been seen, so that no message enters the queue twice.

use std::collections::{HashMap, HashSet};

use super::wire::StoredMessage;
use crate::ports::SessionMessage;

const MAX_MARKS: usize = 10_000;

/// How a message reached the bridge.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arrival {
    /// The Gateway sent it as an event.
    Live,
    /// The bridge fetched it after a gap.
    CaughtUp,
}

/// How far each session has been seen. All times are the Gateway's.
pub(super) struct Marks {
    sessions: HashMap<String, Mark>,
    /// In a session without a mark, every message from this time on is new.
    floor_ms: u64,
    /// Every message before this time has been seen.
    pub seen_until_ms: u64,
    /// How many messages to ask for, for each session whose last messages were too large for one
    /// frame.
    pub reduced_limits: HashMap<String, u32>,
}

/// The last message that was seen in one session.
#[derive(Default)]
struct Mark {
    last_id: String,
    last_time_ms: u64,
    last_seq: Option<u64>,
    /// The ids of messages that were caught up, and may yet arrive live.
    caught_up: HashSet<String>,
}

impl Marks {
    pub(super) fn since(time_ms: u64) -> Self {
        Self {
            sessions: HashMap::new(),
            floor_ms: time_ms,
            seen_until_ms: time_ms,
            reduced_limits: HashMap::new(),
        }
    }

    /// Records a message, and says whether it is new.
    pub(super) fn record(&mut self, message: &SessionMessage, arrival: Arrival) -> bool {
        let Some(mark) = self.sessions.get_mut(&message.session_key) else {
            self.add_session(&message.session_key);
            return self.record(message, arrival);
        };
        let time_ms = message.time_ms.unwrap_or(mark.last_time_ms);
        if let Some(id) = &message.id {
            if arrival == Arrival::CaughtUp {
                mark.caught_up.insert(id.clone());
            } else if !mark.caught_up.is_empty() {
                if mark.caught_up.remove(id) {
                    return false;
                }
                if (time_ms, message.seq) < (mark.last_time_ms, mark.last_seq) {
                    // This message was on its way during the catch-up, which did not fetch it.
                    return true;
                }
                // Live events come in order, so none of the caught-up messages will arrive now.
                mark.caught_up = HashSet::new();
            }
            mark.last_id.clone_from(id);
        }
        mark.last_time_ms = mark.last_time_ms.max(time_ms);
        mark.last_seq = message.seq;
        if arrival == Arrival::Live {
            self.seen_until_ms = self.seen_until_ms.max(mark.last_time_ms);
        }
        true
    }

    fn add_session(&mut self, session_key: &str) {
        if self.sessions.len() >= MAX_MARKS {
            self.forget_older_half();
        }
        self.sessions.insert(session_key.into(), Mark::default());
    }

    fn forget_older_half(&mut self) {
        let marks = self.sessions.values();
        let mut times: Vec<u64> = marks.map(|mark| mark.last_time_ms).collect();
        let (_, &mut median, _) = times.select_nth_unstable(MAX_MARKS / 2);
        self.sessions.retain(|_, mark| mark.last_time_ms > median);
        self.floor_ms = self.floor_ms.max(median + 1);
    }

    /// How many of a session's last messages, from the oldest on, have been seen.
    ///
    /// `None` if they do not reach back to one that was seen.
    pub(super) fn count_seen(&self, session_key: &str, last: &[StoredMessage]) -> Option<usize> {
        let mut new_from_ms = self.floor_ms;
        if let Some(mark) = self.sessions.get(session_key) {
            let is_marked = |message: &StoredMessage| message.fields.id() == Some(&mark.last_id);
            if let Some(index) = last.iter().rposition(is_marked) {
                return Some(index + 1);
            }
            new_from_ms = new_from_ms.max(mark.last_time_ms + 1);
        }
        let is_old = |message: &StoredMessage| message.fields.time_ms().unwrap_or(0) < new_from_ms;
        last.iter().rposition(is_old).map(|index| index + 1)
    }
}
