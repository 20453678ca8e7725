//! The last events, each with a cursor.
//! Reading consumes nothing, so any number of clients can follow them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, Semaphore, SemaphorePermit};

use super::counts::{EVENTS_TO_POLL, WAIT_TIMEOUT_MS};
use super::{Bridge, Event, EventKind, EventPage, EventQuery, Gap, WaitedEvent};
use crate::base::sync::Guarded;
use crate::base::text::non_blank;
use crate::ports::EventFrame;
use crate::{Error, ErrorKind, Result};

const MAX_EVENTS: usize = 1000;
const MAX_QUEUED_BYTES: usize = 64 << 20;
const MAX_WAITERS: usize = 256;
/// How many events a follower gets at once.
const FOLLOWER_PAGE: u32 = 32;
struct Queued {
    event: Arc<Event>,
    /// The frame of a message, from which its `raw` is cut when a reader wants it.
    frame: Option<EventFrame>,
}

impl Queued {
    /// The bytes in the fields that a peer can make large.
    fn size(&self) -> usize {
        let event = &*self.event;
        let texts = [
            event.text.as_deref(),
            event.description.as_deref(),
            event.input_preview.as_deref(),
            event.tool_name.as_deref(),
            event.raw.as_ref().map(|raw| raw.as_str()),
            self.frame.as_ref().map(|frame| &*frame.text),
        ];
        texts.into_iter().flatten().map(str::len).sum()
    }

    fn with_raw(&self) -> Event {
        let mut event = Event::clone(&self.event);
        if let Some(frame) = &self.frame {
            event.raw = Some(frame.payload());
        }
        event
    }
}

#[derive(Default)]
struct Events {
    oldest_first: VecDeque<Queued>,
    /// The sum of their sizes.
    bytes: usize,
    /// The highest cursor that any caller has been told.
    highest_given_cursor: u64,
}

impl Events {
    /// The cursor of the newest event, or 0.
    fn last_cursor(&self) -> u64 {
        self.oldest_first.back().map_or(0, |last| last.event.cursor)
    }

    /// The cursor of the newest event that has left the queue, or 0.
    fn last_dropped_cursor(&self) -> u64 {
        let oldest = self.oldest_first.front();
        oldest.map_or(0, |oldest| oldest.event.cursor - 1)
    }

    fn push(&mut self, mut event: Event, frame: Option<EventFrame>) {
        event.cursor = self.last_cursor() + 1;
        let queued = Queued {
            event: Arc::new(event),
            frame,
        };
        self.bytes += queued.size();
        while self.oldest_first.len() >= MAX_EVENTS || self.bytes > MAX_QUEUED_BYTES {
            let Some(oldest) = self.oldest_first.pop_front() else {
                break;
            };
            self.bytes -= oldest.size();
        }
        self.oldest_first.push_back(queued);
    }

    fn after(&self, cursor: u64) -> impl Iterator<Item = &Queued> {
        let skipped = cursor.saturating_sub(self.last_dropped_cursor());
        let skipped = skipped.min(self.oldest_first.len() as u64) as usize;
        self.oldest_first.range(skipped..)
    }

    fn page(&mut self, query: &EventQuery, limit: u32) -> EventPage {
        // Each run counts from 1, so only the cursors that this run gave out can be trusted.
        let is_of_earlier_run = query.after_cursor > self.highest_given_cursor;
        let after = if is_of_earlier_run {
            0
        } else {
            query.after_cursor
        };
        let events: Vec<Event> = self
            .after(after)
            .filter(|queued| is_wanted(&queued.event, query))
            .take(limit as usize)
            .map(Queued::with_raw)
            .collect();
        let last_dropped = self.last_dropped_cursor();
        let mut gap = None;
        if is_of_earlier_run || after < last_dropped {
            gap = Some(Gap {
                requested_after_cursor: query.after_cursor,
                oldest_available_cursor: last_dropped + 1,
                earlier_run: is_of_earlier_run.then_some(true),
            });
        }
        let next_cursor = match events.last() {
            Some(last) => last.cursor,
            None => after.max(last_dropped),
        };
        self.give_out(next_cursor);
        EventPage {
            events,
            next_cursor,
            gap,
        }
    }

    fn give_out(&mut self, cursor: u64) {
        self.highest_given_cursor = self.highest_given_cursor.max(cursor);
    }
}

fn is_wanted(event: &Event, query: &EventQuery) -> bool {
    let is_gap = event.kind == EventKind::MessageGap;
    let is_in_session = match non_blank(query.session_key.as_deref()) {
        None => true,
        // A gap without a key may concern any session.
        Some(wanted) => event
            .session_key
            .as_ref()
            .map_or(is_gap, |key| key == wanted),
    };
    let has_role = match non_blank(query.role.as_deref()) {
        None => true,
        // A gap may hide a message of any role.
        Some(wanted) => is_gap || event.role.as_deref() == Some(wanted),
    };
    is_in_session && has_role
}

fn check_role(query: &EventQuery) -> Result<()> {
    match non_blank(query.role.as_deref()) {
        None | Some("user" | "assistant") => Ok(()),
        Some(_) => Err(Error::invalid_input("role must be user or assistant.")),
    }
}

pub(super) struct Queue {
    events: Guarded<Events>,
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

impl Queue {
    pub(super) fn push(&self, event: Event) {
        self.events.lock().push(event, None);
        self.grown.notify_waiters();
    }

    pub(super) fn push_message(&self, event: Event, frame: EventFrame) {
        self.events.lock().push(event, Some(frame));
        self.grown.notify_waiters();
    }

    /// Counts the caller as waiting until the permit is dropped.
    pub(super) fn admit_waiter(&self) -> Result<SemaphorePermit<'_>> {
        self.waiters.try_acquire().map_err(|_| {
            let message = format!("{MAX_WAITERS} calls are waiting for events already.");
            Error::new(ErrorKind::LimitExceeded, message)
        })
    }

    /// Waits for a page that holds an event or a gap.
    async fn next_page(&self, query: &EventQuery, limit: u32) -> EventPage {
        self.wait_for(|events| {
            let page = events.page(query, limit);
            let has_news = !page.events.is_empty() || page.gap.is_some();
            has_news.then_some(page)
        })
        .await
    }

    /// Waits for the first event after a cursor that passes the test.
    pub(super) async fn next_where(&self, cursor: u64, test: impl Fn(&Event) -> bool) -> Event {
        self.wait_for(|events| {
            let found = events.after(cursor).find(|queued| test(&queued.event));
            let event = found?.with_raw();
            events.give_out(event.cursor);
            Some(event)
        })
        .await
    }

    /// What `find` returns, as soon as it finds anything.
    async fn wait_for<T>(&self, find: impl Fn(&mut Events) -> Option<T>) -> T {
        loop {
            let grown = self.grown.notified();
            let found = find(&mut self.events.lock());
            match found {
                Some(found) => return found,
                None => grown.await,
            }
        }
    }
}

impl Bridge {
    /// Up to `limit` queued events (20 by default, 200 at most).
    pub fn poll_events(&self, query: &EventQuery, limit: Option<u32>) -> Result<EventPage> {
        check_role(query)?;
        let limit = EVENTS_TO_POLL.check(limit)?;
        Ok(self.shared.queue.events.lock().page(query, limit))
    }

    /// The next event, waited for up to `timeout_ms` (30 s by default, 5 min at most).
    pub async fn wait_for_event(
        &self,
        query: &EventQuery,
        timeout_ms: Option<u32>,
    ) -> Result<WaitedEvent> {
        check_role(query)?;
        let timeout = Duration::from_millis(WAIT_TIMEOUT_MS.check(timeout_ms)?.into());
        let queue = &self.shared.queue;
        let _permit = queue.admit_waiter()?;
        let page = self.wait_up_to(timeout, queue.next_page(query, 1)).await;
        Ok(match page {
            Some(mut page) => WaitedEvent {
                event: page.events.pop(),
                gap: page.gap,
                cursor: page.next_cursor,
            },
            None => WaitedEvent {
                event: None,
                gap: None,
                cursor: query.after_cursor,
            },
        })
    }

    /// The next events, however long they take. `None` once the bridge is closed.
    pub async fn follow_events(&self, query: &EventQuery) -> Option<EventPage> {
        self.until_closed(self.shared.queue.next_page(query, FOLLOWER_PAGE))
            .await
    }

    /// Waits for the events after a cursor, without copying them. A message has no `raw`.
    ///
    /// If events were missed, the first one's cursor is not the next number.
    pub(crate) async fn events_after(&self, cursor: u64) -> Vec<Arc<Event>> {
        let find = |events: &mut Events| {
            if events.last_cursor() <= cursor {
                return None;
            }
            let page = events.after(cursor).take(FOLLOWER_PAGE as usize);
            Some(page.map(|queued| queued.event.clone()).collect())
        };
        self.shared.queue.wait_for(find).await
    }

    /// The cursor of the newest event, or 0.
    pub fn last_cursor(&self) -> u64 {
        let mut events = self.shared.queue.events.lock();
        let cursor = events.last_cursor();
        events.give_out(cursor);
        cursor
    }

    /// Like [`Self::last_cursor`], for core's own use: no client is told this cursor.
    pub(crate) fn newest_cursor(&self) -> u64 {
        self.shared.queue.events.lock().last_cursor()
    }
}
