//! The last events, each with a cursor. Reading consumes nothing, so any number of clients can follow them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::{Notify, Semaphore};

use super::{Bridge, Conversation};
use crate::base::sync::Guarded;
use crate::ports::EventFrame;
use crate::{Error, ErrorKind, RawJson, Result};

const MAX_EVENTS: usize = 1000;
const MAX_QUEUED_BYTES: usize = 64 << 20;
const MAX_WAITERS: usize = 256;
const MAX_PAGE: u32 = 200;
const FOLLOWED_AT_ONCE: u32 = 32;
const LONGEST_WAIT_MS: u32 = 300_000;

/// What happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum EventKind {
    /// A message entered a session.
    #[default]
    Message,
    /// A command waits for approval.
    ExecApprovalRequested,
    /// That was settled.
    ExecApprovalResolved,
    /// A plugin waits for approval.
    PluginApprovalRequested,
    /// That was settled.
    PluginApprovalResolved,
    /// Claude Code asks for a permission, which the owner can give from a chat.
    ClaudePermissionRequest,
    /// Messages of this session, or with no key of any, arrived while the link was down and are not in the queue.
    MessageGap,
}

/// One event. Which fields it has depends on its type.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct Event {
    /// Its place in the queue, counted from 1.
    pub cursor: u64,
    /// What happened.
    #[serde(rename = "type")]
    pub kind: EventKind,
    /// The session of a message or a gap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_key: Option<String>,
    /// The message's route, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<Conversation>,
    /// The message's id in the transcript.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message_id: Option<String>,
    /// Its number there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message_seq: Option<u64>,
    /// Who wrote it: `user` or `assistant`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// Its first text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The Gateway's payload, of a message or an approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raw: Option<RawJson>,
    /// The id of Claude's request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
    /// The tool that Claude wants to use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_name: Option<String>,
    /// What for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// With which input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_preview: Option<String>,
}

/// Which events are wanted.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct EventQuery {
    /// Only those after this cursor.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub after_cursor: u64,
    /// Only the messages of this session.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub session_key: Option<String>,
}

/// Says that events after the requested cursor have left the queue.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Gap {
    /// The cursor that was asked for.
    pub requested_after_cursor: u64,
    /// The first that is still there.
    pub oldest_available_cursor: u64,
}

/// Events in order.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct EventPage {
    /// The events.
    pub events: Vec<Event>,
    /// The cursor to go on from.
    pub next_cursor: u64,
    /// Set if earlier ones were missed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
}

/// The end of a wait.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct WaitedEvent {
    /// The event, unless the time ran out.
    #[cfg_attr(feature = "typescript", ts(optional = false))]
    pub event: Option<Event>,
    /// Set if earlier ones were missed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
}

struct Queued {
    event: Arc<Event>,
    /// Holds a message's `raw`.
    frame: Option<EventFrame>,
}

pub(super) struct Queue {
    /// With the sum of their sizes.
    events: Guarded<(VecDeque<Queued>, usize)>,
    grown: Notify,
    waiters: Semaphore,
}

impl Default for Queue {
    fn default() -> Self {
        Self {
            events: Guarded::default(),
            grown: Notify::new(),
            waiters: Semaphore::new(MAX_WAITERS),
        }
    }
}

impl Queued {
    fn size(&self) -> usize {
        let Event {
            text,
            description,
            input_preview,
            tool_name,
            raw,
            ..
        } = &*self.event;
        let texts = [text, description, input_preview, tool_name]
            .into_iter()
            .flatten()
            .map(String::len);
        texts
            .chain(raw.as_ref().map(|raw| raw.as_str().len()))
            .chain(self.frame.as_ref().map(EventFrame::size))
            .sum()
    }

    fn whole(&self) -> Event {
        let event = Event::clone(&self.event);
        Event {
            raw: event
                .raw
                .or_else(|| self.frame.as_ref().map(EventFrame::payload)),
            ..event
        }
    }
}

impl Queue {
    pub(super) fn push(&self, event: Event) {
        self.push_with(event, None);
    }

    pub(super) fn push_with(&self, mut event: Event, frame: Option<EventFrame>) {
        let (events, bytes) = &mut *self.events.lock();
        event.cursor = events.back().map_or(1, |last| last.event.cursor + 1);
        let queued = Queued {
            event: event.into(),
            frame,
        };
        *bytes += queued.size();
        while (events.len() >= MAX_EVENTS || *bytes > MAX_QUEUED_BYTES)
            && let Some(oldest) = events.pop_front()
        {
            *bytes -= oldest.size();
        }
        events.push_back(queued);
        self.grown.notify_waiters();
    }

    fn page(&self, query: &EventQuery, limit: u32) -> EventPage {
        let (events, _) = &*self.events.lock();
        let (after, oldest) = (
            query.after_cursor,
            events.front().map_or(1, |oldest| oldest.event.cursor),
        );
        let key = query
            .session_key
            .as_deref()
            .map(str::trim)
            .filter(|key| !key.is_empty());
        let concerns = |Queued { event, .. }: &&Queued| {
            key.is_none()
                || event.session_key.as_deref() == key
                || (event.kind == EventKind::MessageGap && event.session_key.is_none())
        };
        let events: Vec<Event> = newer(events, after)
            .filter(concerns)
            .take(limit as usize)
            .map(Queued::whole)
            .collect();
        let gap = (after < oldest - 1).then_some(Gap {
            requested_after_cursor: after,
            oldest_available_cursor: oldest,
        });
        EventPage {
            next_cursor: events
                .last()
                .map_or(after.max(oldest - 1), |last| last.cursor),
            events,
            gap,
        }
    }

    async fn next_page(&self, query: &EventQuery, limit: u32) -> EventPage {
        self.when(|| {
            Some(self.page(query, limit))
                .filter(|page| !page.events.is_empty() || page.gap.is_some())
        })
        .await
    }

    /// What `look` finds, as soon as it finds anything.
    async fn when<T>(&self, look: impl Fn() -> Option<T>) -> T {
        loop {
            let grown = self.grown.notified();
            match look() {
                Some(found) => return found,
                None => grown.await,
            }
        }
    }
}

fn newer(events: &VecDeque<Queued>, after: u64) -> impl Iterator<Item = &Queued> {
    let skipped = events
        .front()
        .map_or(0, |oldest| after.saturating_sub(oldest.event.cursor - 1));
    events.range(skipped.min(events.len() as u64) as usize..)
}

/// The given number or the default. One out of range is refused, as OpenClaw refuses it.
pub(super) fn within(name: &str, given: Option<u32>, default: u32, max: u32) -> Result<u32> {
    Some(given.unwrap_or(default))
        .filter(|number| (1..=max).contains(number))
        .ok_or_else(|| Error::invalid_input(format!("{name} must be from 1 to {max}.")))
}

impl Bridge {
    /// Up to `limit` queued events (20 by default, 200 at most).
    pub fn poll_events(&self, query: &EventQuery, limit: Option<u32>) -> Result<EventPage> {
        Ok(self
            .0
            .queue
            .page(query, within("limit", limit, 20, MAX_PAGE)?))
    }

    /// The next event, waited for up to `timeout_ms` (30 s by default, 5 min at most).
    pub async fn wait_for_event(
        &self,
        query: &EventQuery,
        timeout_ms: Option<u32>,
    ) -> Result<WaitedEvent> {
        let limit = Duration::from_millis(
            within("timeout_ms", timeout_ms, 30_000, LONGEST_WAIT_MS)?.into(),
        );
        let _place = self.0.queue.waiters.try_acquire().map_err(|_| {
            Error::new(
                ErrorKind::LimitExceeded,
                format!("{MAX_WAITERS} calls are waiting for events already."),
            )
        })?;
        let page = self
            .0
            .ports
            .clock
            .timeout(limit, self.until_closed(self.0.queue.next_page(query, 1)))
            .await
            .flatten();
        let (events, gap) = page.map(|page| (page.events, page.gap)).unwrap_or_default();
        Ok(WaitedEvent {
            event: events.into_iter().next(),
            gap,
        })
    }

    /// The next events, however long they take. `None` once the bridge is closed.
    pub async fn follow_events(&self, query: &EventQuery) -> Option<EventPage> {
        self.until_closed(self.0.queue.next_page(query, FOLLOWED_AT_ONCE))
            .await
    }

    /// Like [`Self::follow_events`], without a copy, without a message's `raw`, and without an end. A gap shows in the
    /// first event's cursor.
    #[doc(hidden)]
    pub async fn glance_after(&self, cursor: u64) -> Vec<Arc<Event>> {
        let look = || {
            let (events, _) = &*self.0.queue.events.lock();
            let found = newer(events, cursor)
                .take(FOLLOWED_AT_ONCE as usize)
                .map(|queued| queued.event.clone());
            Some(found.collect::<Vec<_>>()).filter(|found| !found.is_empty())
        };
        self.0.queue.when(look).await
    }

    /// The cursor of the newest event, or 0.
    pub fn last_cursor(&self) -> u64 {
        self.0
            .queue
            .events
            .lock()
            .0
            .back()
            .map_or(0, |last| last.event.cursor)
    }

    pub(super) async fn until_closed<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            outcome = work => Some(outcome),
            () = self.closed() => None,
        }
    }
}
