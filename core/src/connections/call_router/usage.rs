//! What calls and notifications show of a server: whether it is idle, hung or has changed its lists.

use std::sync::atomic::Ordering;

use super::CallRouter;

/// After this many calls or lists in a row without an answer, a server is pinged.
const UNANSWERED_BEFORE_PING: u32 = 2;

impl CallRouter {
    /// How many requests there have been.
    pub(in crate::connections) fn call_count(&self) -> u64 {
        self.call_count.load(Ordering::Relaxed)
    }

    pub(in crate::connections) fn lists_changed_ms(&self) -> u64 {
        self.lists_changed_ms.load(Ordering::Relaxed)
    }

    /// Whether the server's tools may have changed since they were listed.
    pub(in crate::connections) fn has_stale_tools(&self) -> bool {
        self.has_stale_tools.load(Ordering::Relaxed)
    }

    pub(in crate::connections) fn mark_tools_stale(&self) {
        self.has_stale_tools.store(true, Ordering::Relaxed);
    }

    pub(in crate::connections) fn mark_tools_fresh(&self) {
        self.has_stale_tools.store(false, Ordering::Relaxed);
    }

    pub(in crate::connections) fn mark_used(&self) {
        let now = self.context.now();
        self.last_used_ms.store(now, Ordering::Relaxed);
    }

    pub(in crate::connections) fn last_used_ms(&self) -> u64 {
        self.last_used_ms.load(Ordering::Relaxed)
    }

    /// When the last call ended. While one is in flight, that is now at the earliest.
    pub(in crate::connections) fn idle_since_ms(&self) -> u64 {
        if self.calls.lock().is_empty() {
            self.last_used_ms()
        } else {
            self.context.now()
        }
    }

    /// Whether no call has been in flight for that long.
    pub(in crate::connections) fn is_idle_for(&self, idle_ms: u64) -> bool {
        let unused_ms = self.context.now().saturating_sub(self.last_used_ms());
        unused_ms >= idle_ms && self.calls.lock().is_empty()
    }

    /// Whether the last calls have all ended without a sign of life from the server.
    pub(in crate::connections) fn seems_hung(&self) -> bool {
        self.unanswered.load(Ordering::Relaxed) >= UNANSWERED_BEFORE_PING
    }

    pub(in crate::connections) fn count_unanswered(&self) {
        self.unanswered.fetch_add(1, Ordering::Relaxed);
        self.context.check_servers_soon();
    }

    pub(in crate::connections) fn mark_responsive(&self) {
        self.unanswered.store(0, Ordering::Relaxed);
    }
}
