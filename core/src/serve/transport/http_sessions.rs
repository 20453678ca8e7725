//! The sessions of streamable HTTP, each known by its `Mcp-Session-Id`.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::stream::{self, AbortHandle, BoxStream, StreamExt};
use tokio::sync::{Mutex, Notify, mpsc};

use super::{HttpRefusal, QueuedMessage, Task};
use crate::base::secret::random_token;
use crate::base::sync::Guarded;
use crate::ports::Clock;
use crate::serve::McpServer;
use crate::serve::outbox::Outbox;
use crate::serve::session::Session;

pub(in crate::serve) const MAX_SESSIONS: usize = 1024;
const IDLE_TIMEOUT: Duration = Duration::from_secs(30 * 60);
/// Sessions that run out at about the same time are ended together.
const MIN_CHECK_INTERVAL: Duration = Duration::from_secs(60);

/// All sessions of one listener.
pub(super) struct HttpSessions {
    server: McpServer,
    by_id: Guarded<HashMap<String, Arc<HttpSession>>>,
    session_opened: Notify,
}

/// A session, with the messages that wait for its GET stream. It ends when this is dropped.
pub(super) struct HttpSession {
    pub id: String,
    pub session: Arc<Session>,
    /// Each open connection of the client holds a clone.
    connected: Connected,
    /// An open GET stream holds this lock.
    waiting: Arc<Mutex<mpsc::Receiver<QueuedMessage>>>,
    stop_stream: Guarded<Option<AbortHandle>>,
}

/// Shows that a session's client is waiting on a connection, until it is dropped.
#[derive(Clone)]
pub(super) struct Connected {
    last_used_ms: Arc<Guarded<u64>>,
    clock: Arc<dyn Clock>,
}

impl Drop for Connected {
    fn drop(&mut self) {
        *self.last_used_ms.lock() = self.clock.now_ms();
    }
}

impl HttpSessions {
    pub fn new(server: McpServer) -> Self {
        Self {
            server,
            by_id: Guarded::default(),
            session_opened: Notify::new(),
        }
    }

    fn now_ms(&self) -> u64 {
        self.server.context.ports.clock.now_ms()
    }

    /// Opens a session, and gives its background work with it.
    pub fn open(&self) -> Result<(Arc<HttpSession>, Task), HttpRefusal> {
        let mut by_id = self.by_id.lock();
        if by_id.len() >= MAX_SESSIONS {
            let Some(abandoned) = most_likely_abandoned(&by_id) else {
                let message = format!("The limit of {MAX_SESSIONS} connected clients is reached.");
                return Err(HttpRefusal::new(HttpRefusal::UNAVAILABLE, &message));
            };
            tracing::debug!("an unused HTTP session gave way to a new one");
            by_id.remove(&abandoned);
        }
        // Many clients never open their stream. With no queue here, repeated notifications merge.
        let (outbox, waiting) = Outbox::new(&self.server.context, Arc::default(), 1);
        let session = Session::new(self.server.clone(), outbox);
        let task = session.background_task();
        let opened = Arc::new(HttpSession {
            id: random_token(),
            session,
            connected: Connected {
                last_used_ms: Arc::new(Guarded::new(self.now_ms())),
                clock: self.server.context.ports.clock.clone(),
            },
            waiting: Arc::new(waiting.into()),
            stop_stream: Guarded::default(),
        });
        by_id.insert(opened.id.clone(), opened.clone());
        self.session_opened.notify_one();
        Ok((opened, task))
    }

    /// The session that a request names. It counts as used now.
    pub fn find(&self, id: Option<&str>) -> Result<Arc<HttpSession>, HttpRefusal> {
        let Some(id) = id else {
            let message = "Send initialize first, and then its Mcp-Session-Id.";
            return Err(HttpRefusal::new(HttpRefusal::BAD_REQUEST, message));
        };
        let Some(found) = self.by_id.lock().get(id).cloned() else {
            let message = "That session has ended. Send initialize again.";
            return Err(HttpRefusal::new(HttpRefusal::NOT_FOUND, message));
        };
        *found.connected.last_used_ms.lock() = self.now_ms();
        Ok(found)
    }

    /// Ends a session at once.
    pub fn end(&self, ended: &HttpSession) {
        ended.session.end();
        self.by_id.lock().remove(&ended.id);
    }

    /// Ends the sessions that their clients have abandoned, for as long as it is polled.
    pub async fn end_abandoned(&self) {
        let clock = &self.server.context.ports.clock;
        loop {
            match self.end_idle() {
                Some(remaining) => clock.sleep(remaining.max(MIN_CHECK_INTERVAL)).await,
                None => self.session_opened.notified().await,
            }
        }
    }

    /// Returns how soon the next session can run out, if any is left.
    fn end_idle(&self) -> Option<Duration> {
        let now_ms = self.now_ms();
        let mut by_id = self.by_id.lock();
        by_id.retain(|_, session| !session.remaining_time(now_ms).is_zero());
        by_id
            .values()
            .map(|session| session.remaining_time(now_ms))
            .min()
    }
}

/// Of the sessions without a connection, the one unused for longest. One that still works is last.
fn most_likely_abandoned(by_id: &HashMap<String, Arc<HttpSession>>) -> Option<String> {
    let abandoned = by_id
        .values()
        .filter(|candidate| !candidate.is_connected())
        .min_by_key(|candidate| {
            let last_used_ms = *candidate.connected.last_used_ms.lock();
            let session = &candidate.session;
            (session.has_open_requests(), last_used_ms, session.id)
        })?;
    Some(abandoned.id.clone())
}

impl HttpSession {
    /// Counts a connection on which the client waits.
    pub fn connect(&self) -> Connected {
        self.connected.clone()
    }

    fn is_connected(&self) -> bool {
        Arc::strong_count(&self.connected.last_used_ms) > 1
    }

    /// How long the session lasts if its client does nothing more.
    fn remaining_time(&self, now_ms: u64) -> Duration {
        let mut last_used_ms = self.connected.last_used_ms.lock();
        if self.is_connected() || self.session.has_open_requests() {
            *last_used_ms = now_ms;
        }
        IDLE_TIMEOUT.saturating_sub(Duration::from_millis(now_ms.saturating_sub(*last_used_ms)))
    }

    /// The messages that belong to no request.
    ///
    /// The stream replaces an earlier one, which the client may have lost without our knowing.
    pub fn open_stream(&self) -> BoxStream<'static, QueuedMessage> {
        let connected = self.connect();
        let messages = stream::once(self.waiting.clone().lock_owned())
            .flat_map(|mut waiting| stream::poll_fn(move |context| waiting.poll_recv(context)))
            .map(move |message| {
                let _held_by_the_stream = &connected;
                message
            });
        let (messages, stop) = stream::abortable(messages);
        if let Some(earlier) = self.stop_stream.lock().replace(stop) {
            earlier.abort();
        }
        messages.boxed()
    }
}

impl Drop for HttpSession {
    fn drop(&mut self) {
        self.session.end();
        if let Some(stream) = self.stop_stream.lock().take() {
            stream.abort();
        }
    }
}
