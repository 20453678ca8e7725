//! Passes a server's notifications and requests to the call that they belong to, and to no other.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::Notify;

use super::call::Call;
use super::printed::PrintedLines;
use super::recent_callers::RecentCallers;
use super::{Caller, Context, RuntimeEvent, default_reply};
use crate::RawObject;
use crate::base::sync::Guarded;
use crate::ports::{Listener, Reply, RpcError};

/// How long a server's request waits for the calls of other clients to end.
const OWNER_TIMEOUT: Duration = Duration::from_secs(10);
/// A server may ignore a cancellation, so a question this soon after one may be for that call.
const LATE_QUESTION_MS: u64 = 60_000;
/// A log message this soon after a cancellation may be about the cancelled call.
const LATE_LOG_MS: u64 = 1000;

/// The calls in flight on one server. It outlives the server's connections.
pub(super) struct CallRouter {
    pub context: Arc<Context>,
    pub printed: PrintedLines,
    server: String,
    /// By call id, so the oldest is first.
    calls: Guarded<BTreeMap<u64, Arc<Call>>>,
    call_ended: Notify,
    recently_cancelled: Guarded<RecentCallers>,
    has_stale_tools: AtomicBool,
    last_used_ms: AtomicU64,
}

/// Keeps a call on the router. Dropping it without [`Self::finish`] counts as a cancellation.
pub(super) struct CallGuard {
    pub call: Arc<Call>,
    is_answered: bool,
}

impl CallRouter {
    pub(super) fn new(context: Arc<Context>, server: String) -> Arc<Self> {
        Arc::new(Self {
            printed: PrintedLines::default(),
            server,
            calls: Guarded::default(),
            call_ended: Notify::new(),
            recently_cancelled: Guarded::default(),
            has_stale_tools: AtomicBool::new(false),
            last_used_ms: AtomicU64::new(context.now()),
            context,
        })
    }

    /// Registers a request, and gives its `params` a progress token of ours.
    pub(super) fn register(self: &Arc<Self>, caller: &Caller, params: &mut RawObject) -> CallGuard {
        let call = Arc::new(Call::new(self.clone(), caller, params));
        self.calls.lock().insert(call.id, call.clone());
        CallGuard {
            call,
            is_answered: false,
        }
    }

    /// Whether the server's tools may have changed since they were listed.
    pub(super) fn has_stale_tools(&self) -> bool {
        self.has_stale_tools.load(Ordering::Relaxed)
    }

    pub(super) fn mark_tools_stale(&self) {
        self.has_stale_tools.store(true, Ordering::Relaxed);
    }

    pub(super) fn mark_tools_fresh(&self) {
        self.has_stale_tools.store(false, Ordering::Relaxed);
    }

    pub(super) fn mark_used(&self) {
        let now = self.context.now();
        self.last_used_ms.store(now, Ordering::Relaxed);
    }

    /// Whether no call has been in flight for that long.
    pub(super) fn is_idle_for(&self, idle_ms: u64) -> bool {
        let last_used_ms = self.last_used_ms.load(Ordering::Relaxed);
        let unused_ms = self.context.now().saturating_sub(last_used_ms);
        unused_ms >= idle_ms && self.calls.lock().is_empty()
    }

    /// The newest of the calls up to `last_id`, if all of them are one client's and no other
    /// client has cancelled a call after `since_ms`.
    fn sole_owner(&self, last_id: u64, since_ms: u64) -> Option<Arc<Call>> {
        let calls = self.calls.lock();
        let mut candidates = calls.range(..=last_id).map(|(_, call)| call);
        let newest = candidates.next_back()?;
        if candidates.any(|call| call.caller_id != newest.caller_id) {
            return None;
        }
        let cancelled = self.recently_cancelled.lock();
        if cancelled.has_other_than(newest.caller_id, since_ms) {
            return None;
        }
        Some(newest.clone())
    }

    /// The call that caused the request which has just arrived. `None` if no call did.
    ///
    /// That call waits for the answer, so it is the one left when other clients' calls have ended.
    async fn wait_for_owner(&self) -> Option<Arc<Call>> {
        let last_id = *self.calls.lock().keys().next_back()?;
        let since_ms = self.context.now().saturating_sub(LATE_QUESTION_MS);
        loop {
            let call_ended = self.call_ended.notified();
            let oldest_id = *self.calls.lock().keys().next()?;
            if oldest_id > last_id {
                return None;
            }
            if let Some(call) = self.sole_owner(last_id, since_ms) {
                return Some(call);
            }
            call_ended.await;
        }
    }

    fn route_progress(&self, params: RawObject) {
        let call_id = params.get::<u64>("progressToken");
        let call = call_id.and_then(|id| self.calls.lock().get(&id).cloned());
        match call {
            Some(call) => call.report_progress(params),
            None => tracing::debug!(server = self.server, "dropped progress of no current call"),
        }
    }

    /// Routes a notification that does not say which call it is about, such as a log message.
    fn route_to_sole_owner(&self, method: &str, params: RawObject) {
        let since_ms = self.context.now().saturating_sub(LATE_LOG_MS);
        let Some(call) = self.sole_owner(u64::MAX, since_ms) else {
            return self.route_to_observer(method, params);
        };
        if let Some(listener) = &call.listener {
            listener.notified(method, params);
        }
    }

    fn route_to_observer(&self, method: &str, params: RawObject) {
        self.context.announce(RuntimeEvent::Notification {
            server: &self.server,
            method,
            params,
        });
    }
}

/// The list that a `notifications/<list>/list_changed` is about.
fn changed_list(method: &str) -> Option<&str> {
    method
        .strip_prefix("notifications/")?
        .strip_suffix("/list_changed")
}

#[async_trait]
impl Listener for CallRouter {
    fn notified(&self, method: &str, params: RawObject) {
        if let Some(list) = changed_list(method) {
            if list == "tools" {
                self.mark_tools_stale();
            }
            return self.context.announce(RuntimeEvent::ListChanged(list));
        }
        match method {
            "notifications/progress" => self.route_progress(params),
            "notifications/resources/updated" => self.route_to_observer(method, params),
            _ => self.route_to_sole_owner(method, params),
        }
    }

    async fn asked(&self, method: &str, params: RawObject) -> Reply {
        let clock = &self.context.ports.clock;
        let Some(owner) = clock.timeout(OWNER_TIMEOUT, self.wait_for_owner()).await else {
            tracing::warn!(
                server = self.server,
                "refused a request that could be for several clients"
            );
            return Err(RpcError::new(
                RpcError::INTERNAL,
                "This request could be for several clients, so none of them was asked.",
            ));
        };
        if let Some(call) = owner {
            return call.ask_client(method, params).await;
        }
        match self.context.observer() {
            Some(observer) => observer.asked(method, params).await,
            None => default_reply(method),
        }
    }

    fn printed(&self, line: &str) {
        self.printed.push(line);
    }
}

impl CallGuard {
    /// Takes the call off the router, since the server has answered it.
    pub(super) fn finish(mut self) {
        self.is_answered = true;
    }
}

impl Drop for CallGuard {
    fn drop(&mut self) {
        let call = &self.call;
        let router = &call.router;
        if !self.is_answered {
            // The server may go on working, so its next question could be for this client.
            let now = router.context.now();
            router.recently_cancelled.lock().record(call.caller_id, now);
        }
        router.calls.lock().remove(&call.id);
        router.mark_used();
        router.call_ended.notify_waiters();
    }
}
