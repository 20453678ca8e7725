//! Restarts a server that hangs, and slows down one that keeps crashing.

use std::sync::Arc;
use std::time::Duration;

use super::{Connection, State, Upstream};
use crate::RawObject;
use crate::base::backoff::Backoff;
use crate::connections::RuntimeEvent;
use crate::mcp::method;
use crate::ports::Request;

const PING_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection that ends sooner than this counts as a crash.
const STABLE_AFTER_MS: u64 = 30_000;
/// This many crashes in a row are followed by a restart at once.
const IMMEDIATE_RESTARTS: u32 = 2;
/// A call waits through the pause, so that stays below clients' usual timeout of 60 s.
const RESTART_BACKOFF: Backoff = Backoff {
    first: Duration::from_secs(1),
    longest: Duration::from_secs(30),
};

impl State {
    /// Counts the end of a connection that we did not close. Gives the pause before the next.
    pub(super) fn record_end(&mut self, lifetime_ms: u64) -> Duration {
        if lifetime_ms >= STABLE_AFTER_MS {
            self.crashes = 0;
            return Duration::ZERO;
        }
        self.crashes = self.crashes.saturating_add(1);
        match self.crashes.checked_sub(IMMEDIATE_RESTARTS + 1) {
            Some(earlier_pauses) => RESTART_BACKOFF.pause(earlier_pauses),
            None => Duration::ZERO,
        }
    }
}

impl Upstream {
    /// A server that answers a call is of use, however short its life.
    pub(crate) fn forget_crashes(&self) {
        self.state.lock().crashes = 0;
    }

    /// Pings a server that has left calls unanswered, and ends it if it ignores that too.
    pub(crate) fn restart_if_hung(self: &Arc<Self>) {
        if !self.router.seems_hung() {
            return;
        }
        let Some(connection) = self.current_connection() else {
            return;
        };
        let Ok(pinging) = self.pinging.clone().try_lock_owned() else {
            return;
        };
        let upstream = self.clone();
        self.context.background.start(async move {
            upstream.ping_or_close(connection).await;
            drop(pinging);
        });
    }

    async fn ping_or_close(&self, connection: Connection) {
        let ping = connection.request(Request::new(method::PING, RawObject::default()));
        // An error is an answer too, since not every server knows `ping`.
        let answer = self.context.ports.clock.timeout(PING_TIMEOUT, ping).await;
        let is_hung = answer.is_none() && self.router.seems_hung();
        self.router.mark_responsive();
        let current = self.current_connection();
        if !is_hung || !current.is_some_and(|current| Arc::ptr_eq(&current, &connection)) {
            return;
        }
        let name = &self.server().name;
        let warning = format!("{name}: It answers neither calls nor a ping, so it is restarted.");
        self.context.announce(RuntimeEvent::Warning(warning));
        self.disconnect();
        connection.close().await;
    }
}
