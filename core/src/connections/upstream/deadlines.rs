//! When a server next needs the runtime's attention, if nothing happens to it before.

use std::sync::Arc;

use super::{Connection, ConnectionState, Upstream};

impl Upstream {
    /// Whether a client waits for this server without making a request.
    pub(crate) fn is_awaited(&self) -> bool {
        let state = self.state.lock();
        let is_missing_from_lists = state.was_left_out && state.catalog.is_none();
        is_missing_from_lists || !self.subscriptions.is_empty()
    }

    /// Whether the last attempt to connect failed because no login is stored.
    pub(crate) fn lacks_login(&self) -> bool {
        let state = self.state.lock();
        let failures = state.failures.as_ref();
        failures.is_some_and(|failures| failures.lacks_login)
    }

    /// When to connect unasked. `None` if there is no reason to.
    fn retry_at_ms(&self) -> Option<u64> {
        if !self.is_awaited() || self.lacks_login() {
            return None;
        }
        match &self.state.lock().connection {
            ConnectionState::Closed => Some(0),
            ConnectionState::Opening { .. } => None,
            ConnectionState::Open(connection) if connection.is_open() => None,
            ConnectionState::Open(_) => Some(0),
            ConnectionState::Paused { until_ms } => Some(*until_ms),
        }
    }

    /// Whether a client waits for this server to come back, and its pause is over.
    pub(crate) fn is_due_for_retry(&self) -> bool {
        self.retry_at_ms()
            .is_some_and(|at| self.context.now() >= at)
    }

    pub(crate) fn retry_in_background(self: &Arc<Self>) {
        let upstream = self.clone();
        self.context.background.start(async move {
            if upstream.connection().await.is_err() {
                tracing::debug!(server = upstream.server().name, "a retry failed");
            }
        });
    }

    /// The connection, if subscribers need a new one as soon as it ends.
    pub(crate) fn connection_to_keep_open(&self) -> Option<Connection> {
        if self.subscriptions.is_empty() {
            return None;
        }
        self.current_connection()
    }

    /// The earliest time at which a retry, a listing or an idle stop can be due.
    pub(crate) fn next_deadline_ms(&self, idle_limit_ms: Option<u64>) -> Option<u64> {
        let mut deadlines = vec![self.retry_at_ms()];
        if self.current_connection().is_some() {
            deadlines.push(self.state.lock().freshness.poll_ms);
            if let Some(limit_ms) = idle_limit_ms
                && self.subscriptions.is_empty()
            {
                deadlines.push(Some(self.router.idle_since_ms().saturating_add(limit_ms)));
            }
        }
        deadlines.into_iter().flatten().min()
    }
}
