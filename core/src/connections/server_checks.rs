//! Pings, lists, retries and stops servers when that is due, and sleeps in between.

use std::sync::Arc;
use std::time::Duration;

use futures::future::select_all;

use super::watching::POLL_INTERVAL;
use super::{Context, Upstream};
use crate::config::Config;
use crate::ports::NextChange;

/// What the next check of the servers waits for.
#[derive(Default)]
struct NextCheck {
    deadlines_ms: Vec<u64>,
    /// The ends of the connections that have to be opened again unasked.
    connection_ends: Vec<NextChange>,
}

impl Context {
    /// Never returns. `servers` gives the instances that there are now, and their idle limit.
    pub(super) async fn check_forever(
        self: &Arc<Self>,
        servers: impl Fn() -> (Vec<Arc<Upstream>>, Option<u64>),
    ) {
        let clock = &self.ports.clock;
        loop {
            // A check visits every server, so a burst of changes must share one.
            clock.sleep(POLL_INTERVAL).await;
            let (instances, idle_limit_ms) = servers();
            let next = self.check_servers(instances, idle_limit_ms);
            let mut events = next.connection_ends;
            if let Some(deadline_ms) = next.deadlines_ms.into_iter().min() {
                let clock = clock.clone();
                // The pause at the top of the loop is the last part of the wait.
                let remaining = Duration::from_millis(deadline_ms.saturating_sub(self.now()));
                let wait = remaining.saturating_sub(POLL_INTERVAL);
                events.push(Box::pin(async move { clock.sleep(wait).await }));
            }
            let context = self.clone();
            events.push(Box::pin(
                async move { context.check_requested.notified().await },
            ));
            select_all(events).await;
        }
    }

    fn check_servers(
        &self,
        instances: Vec<Arc<Upstream>>,
        idle_limit_ms: Option<u64>,
    ) -> NextCheck {
        let mut next = NextCheck::default();
        for upstream in instances {
            upstream.restart_if_hung();
            upstream.poll_tools_if_due();
            upstream.move_misplaced_subscribers();
            if upstream.is_due_for_retry() {
                upstream.retry_in_background();
            } else if let Some(limit_ms) = idle_limit_ms
                && upstream.is_idle_for(limit_ms)
            {
                tracing::info!(server = upstream.server().name, "stopping an idle server");
                upstream.disconnect();
            }
            next.deadlines_ms
                .extend(upstream.next_deadline_ms(idle_limit_ms));
            if let Some(connection) = upstream.connection_to_keep_open() {
                match connection.watch_end() {
                    Some(end) => next.connection_ends.push(end),
                    None => next.deadlines_ms.push(self.now()),
                }
            }
        }
        next
    }
}

impl Config {
    /// `None` if idle servers keep running, which a setting of 0 asks for.
    pub(super) fn idle_limit_ms(&self, default_ms: Option<u64>) -> Option<u64> {
        let configured = self.setting("/sessionIdleTtlMs").as_f64();
        let limit_ms = configured.map(|limit| limit as u64).or(default_ms);
        limit_ms.filter(|limit| *limit > 0)
    }
}
