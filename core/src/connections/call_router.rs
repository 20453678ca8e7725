//! Passes a server's notifications and requests to the call that they belong to, and to no other.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::{Notify, OnceCell};

use super::asking_requests::AskingRequests;
use super::call::Call;
use super::printed::PrintedLines;
use super::recent_callers::RecentCallers;
use super::roots::{LIST_ROOTS, ROOTS_TIMEOUT, Roots, RootsDelivery};
use super::url_questions::UrlQuestions;
use super::{Caller, Context, RuntimeEvent, default_reply};
use crate::base::sync::{Guarded, OnDrop};
use crate::definition::ResolvedServer;
use crate::mcp::method::ELICITATION_COMPLETE;
use crate::ports::{Listener, PrintedLine, Redactor, Reply, RpcError};
use crate::{RawJson, RawObject};

/// How long a server's request waits for other clients' calls that may all be waiting as well.
const OWNER_TIMEOUT: Duration = Duration::from_secs(10);
/// A server may ignore a cancellation, so a question this soon after one may be for that call.
const LATE_QUESTION_MS: u64 = 60_000;
/// A log message may be about a call that ended this soon before the current one began.
const LATE_LOG_MS: u64 = 1000;
/// The same for a cancelled call, on which the server may still be working.
const CANCELLED_LOG_MS: u64 = 5000;
/// After this many calls in a row without an answer, a server is pinged.
const UNANSWERED_BEFORE_PING: u32 = 2;
/// Clients often give up before our timeout. After this much silence, that counts as one.
const LONG_SILENCE_MS: u64 = 10_000;

/// The calls in flight on one server. It outlives the server's connections.
pub(super) struct CallRouter {
    pub context: Arc<Context>,
    pub printed: PrintedLines,
    pub url_questions: UrlQuestions,
    pub roots_delivery: RootsDelivery,
    /// Knows the secrets of the latest connection.
    redactor: Guarded<Option<Redactor>>,
    pub asking_requests: AskingRequests,
    /// Tells the instances of one server apart. The first has 0.
    pub instance_id: u64,
    server: String,
    /// By call id, so the oldest is first.
    calls: Guarded<BTreeMap<u64, Arc<Call>>>,
    call_ended: Notify,
    /// How many of the server's questions wait to learn whose they are.
    unowned_questions: AtomicUsize,
    recently_cancelled: Guarded<RecentCallers>,
    recently_ended: Guarded<RecentCallers>,
    /// Whether the server has asked for roots, while several clients share it.
    uses_roots: AtomicBool,
    /// The only roots that this instance is ever told.
    roots: OnceCell<Roots>,
    asks_outside_calls: AtomicBool,
    /// How many calls in a row the server has left without a sign of life.
    unanswered: AtomicU32,
    has_stale_tools: AtomicBool,
    /// When the server last announced a change of its prompts or resources.
    lists_changed_ms: AtomicU64,
    call_count: AtomicU64,
    last_used_ms: AtomicU64,
}

/// Keeps a call on the router. Dropping it without [`Self::finish`] counts as a cancellation.
pub(super) struct CallGuard {
    pub call: Arc<Call>,
    ending: Ending,
}

/// Which calls a server's request can have come from.
#[derive(Clone, Copy)]
struct Arrival {
    /// The newest call that was in flight.
    last_id: u64,
    /// A call that was cancelled after this time may still have been running.
    since_ms: u64,
}

/// A server's request could be for several clients, and waiting will not tell which.
struct SeveralOwners;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Answered,
    TimedOut,
    Cancelled,
}

impl CallRouter {
    pub(super) fn new(context: Arc<Context>, server: String) -> Arc<Self> {
        Self::with_roots(context, server, 0, None)
    }

    /// With `None`, the roots are those of the client during whose call the server first asks.
    pub(super) fn with_roots(
        context: Arc<Context>,
        server: String,
        instance_id: u64,
        roots: Option<Roots>,
    ) -> Arc<Self> {
        Arc::new(Self {
            printed: PrintedLines::default(),
            roots_delivery: RootsDelivery::default(),
            redactor: Guarded::default(),
            server,
            calls: Guarded::default(),
            call_ended: Notify::new(),
            unowned_questions: AtomicUsize::new(0),
            asking_requests: AskingRequests::default(),
            instance_id,
            recently_cancelled: Guarded::default(),
            recently_ended: Guarded::default(),
            url_questions: UrlQuestions::default(),
            uses_roots: AtomicBool::new(false),
            roots: OnceCell::new_with(roots),
            asks_outside_calls: AtomicBool::new(false),
            unanswered: AtomicU32::new(0),
            has_stale_tools: AtomicBool::new(false),
            lists_changed_ms: AtomicU64::new(0),
            call_count: AtomicU64::new(0),
            last_used_ms: AtomicU64::new(context.now()),
            context,
        })
    }

    /// Registers a request, and gives its `params` a progress token of ours.
    pub(super) fn register(self: &Arc<Self>, caller: &Caller, params: &mut RawObject) -> CallGuard {
        let call = Arc::new(Call::new(self.clone(), caller, params));
        self.calls.lock().insert(call.id, call.clone());
        self.call_count.fetch_add(1, Ordering::Relaxed);
        CallGuard {
            call,
            ending: Ending::Cancelled,
        }
    }

    /// How many requests there have been.
    pub(super) fn call_count(&self) -> u64 {
        self.call_count.load(Ordering::Relaxed)
    }

    /// Has what the process prints written to the server's log, without this definition's secrets.
    pub(super) fn log_to(&self, server: Arc<ResolvedServer>) {
        *self.redactor.lock() = Some(Arc::new(move |text| server.scrub(text)));
    }

    pub(super) fn lists_changed_ms(&self) -> u64 {
        self.lists_changed_ms.load(Ordering::Relaxed)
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

    pub(super) fn last_used_ms(&self) -> u64 {
        self.last_used_ms.load(Ordering::Relaxed)
    }

    /// Whether the last calls have all ended without a sign of life from the server.
    pub(super) fn seems_hung(&self) -> bool {
        self.unanswered.load(Ordering::Relaxed) >= UNANSWERED_BEFORE_PING
    }

    pub(super) fn mark_responsive(&self) {
        self.unanswered.store(0, Ordering::Relaxed);
    }

    /// Whether the server has asked something without saying for which call.
    pub(super) fn asks_outside_calls(&self) -> bool {
        self.asks_outside_calls.load(Ordering::Relaxed)
    }

    pub(super) fn uses_roots(&self) -> bool {
        self.uses_roots.load(Ordering::Relaxed)
    }

    /// The roots of this instance, once they are decided.
    pub(super) fn roots(&self) -> Option<&Roots> {
        self.roots.get()
    }

    /// Keeps the roots of a router that this one replaces.
    pub(super) fn keep_roots_of(&self, replaced: &Self) {
        if let Some(roots) = replaced.roots()
            && self.roots.set(roots.clone()).is_ok()
        {
            self.uses_roots.store(true, Ordering::Relaxed);
        }
    }

    /// Whether this request is for [`Self::answer_roots`], and not for a client.
    pub(super) fn keeps_roots_apart(&self, method: &str) -> bool {
        method == LIST_ROOTS && self.context.is_shared()
    }

    /// A server may keep the answer, so it always gets the same one.
    pub(super) async fn answer_roots(&self) -> Reply {
        self.uses_roots.store(true, Ordering::Relaxed);
        Ok(RawJson::of(self.settled_roots().await))
    }

    pub(super) async fn settled_roots(&self) -> &Roots {
        self.roots.get_or_init(|| self.roots_of_owner()).await
    }

    /// No roots, unless the request is beyond doubt for one client.
    async fn roots_of_owner(&self) -> Roots {
        let clock = &self.context.ports.clock;
        let finding = async { self.wait_for_owner(self.arrival()?).await };
        let Some(owner) = clock.timeout(OWNER_TIMEOUT, finding).await else {
            return Roots::default();
        };
        let asking = self.ask(owner, LIST_ROOTS, RawObject::default());
        Roots::from_reply(clock.timeout(ROOTS_TIMEOUT, asking).await)
    }

    /// When the last call ended. While one is in flight, that is now at the earliest.
    pub(super) fn idle_since_ms(&self) -> u64 {
        if self.calls.lock().is_empty() {
            self.last_used_ms()
        } else {
            self.context.now()
        }
    }

    /// Whether no call has been in flight for that long.
    pub(super) fn is_idle_for(&self, idle_ms: u64) -> bool {
        let unused_ms = self.context.now().saturating_sub(self.last_used_ms());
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

    /// How much longer a question could be for a call that another client has cancelled.
    pub(super) fn late_questions_end_in(&self, caller: &Caller) -> Duration {
        let cancelled = self.recently_cancelled.lock();
        cancelled.time_left(caller.id, LATE_QUESTION_MS, self.context.now())
    }

    /// How much longer a log message could be about a call that another client has ended.
    pub(super) fn late_logs_end_in(&self, caller: &Caller) -> Duration {
        let ended = self.recently_ended.lock();
        ended.time_left(caller.id, LATE_LOG_MS, self.context.now())
    }

    /// For a request that arrives now. `None` if no call is in flight.
    fn arrival(&self) -> Option<Arrival> {
        Some(Arrival {
            last_id: *self.calls.lock().keys().next_back()?,
            since_ms: self.context.now().saturating_sub(LATE_QUESTION_MS),
        })
    }

    /// The call that caused the question which has just arrived. `None` if no call did.
    async fn owner_of_question(&self) -> Result<Option<Arc<Call>>, SeveralOwners> {
        let Some(arrival) = self.arrival() else {
            return Ok(None);
        };
        self.unowned_questions.fetch_add(1, Ordering::Relaxed);
        let _stop_counting = OnDrop::new(|| {
            self.unowned_questions.fetch_sub(1, Ordering::Relaxed);
        });
        let clock = &self.context.ports.clock;
        let outcome = loop {
            match clock
                .timeout(OWNER_TIMEOUT, self.wait_for_owner(arrival))
                .await
            {
                Some(owner) => break Ok(owner),
                None if self.has_call_that_can_end(arrival) => {}
                None => break Err(SeveralOwners),
            }
        };
        for (_, call) in self.calls.lock().range(..=arrival.last_id) {
            if let Some(subject) = &call.subject {
                self.asking_requests.record(subject);
            }
        }
        outcome
    }

    /// Whether some client's calls wait for no answer, so that their end will narrow the choice.
    fn has_call_that_can_end(&self, arrival: Arrival) -> bool {
        let calls = self.calls.lock();
        let candidates = calls.range(..=arrival.last_id);
        let clients: HashSet<u64> = candidates.map(|(_, call)| call.caller_id).collect();
        clients.len() > self.unowned_questions.load(Ordering::Relaxed)
    }

    /// The call that caused a request. `None` if no call did.
    ///
    /// That call waits for the answer, so it is the one left when other clients' calls have ended.
    async fn wait_for_owner(&self, arrival: Arrival) -> Option<Arc<Call>> {
        let Arrival { last_id, since_ms } = arrival;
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

    /// Answers a server's request, which does not say which call it is for.
    async fn answer(&self, method: &str, params: RawObject) -> Reply {
        if self.keeps_roots_apart(method) {
            return self.answer_roots().await;
        }
        self.asks_outside_calls.store(true, Ordering::Relaxed);
        let Ok(owner) = self.owner_of_question().await else {
            tracing::warn!(
                server = self.server,
                "refused a request that could be for several clients"
            );
            return Err(RpcError::new(
                RpcError::INTERNAL,
                "This request could be for several clients, so none of them was asked.",
            ));
        };
        self.ask(owner, method, params).await
    }

    /// Asks the call's client, or the observer if no call has caused the request.
    async fn ask(&self, owner: Option<Arc<Call>>, method: &str, params: RawObject) -> Reply {
        if let Some(call) = owner {
            return call.ask_client(method, params).await;
        }
        match self.context.observer() {
            Some(observer) => observer.asked(&self.server, method, params).await,
            None => default_reply(method),
        }
    }

    fn route_progress(&self, params: RawObject) {
        self.mark_responsive();
        let call_id = params.get::<u64>("progressToken");
        let call = call_id.and_then(|id| self.calls.lock().get(&id).cloned());
        match call {
            Some(call) => call.report_progress(params),
            None => tracing::debug!(server = self.server, "dropped progress of no current call"),
        }
    }

    /// Routes a notification that does not say which call it is about, such as a log message.
    fn route_to_sole_owner(&self, method: &str, params: RawObject) {
        let since_ms = self.context.now().saturating_sub(CANCELLED_LOG_MS);
        let Some(call) = self.sole_owner(u64::MAX, since_ms) else {
            return self.route_to_observer(method, params);
        };
        if self.follows_another_client(&call) {
            return self.route_to_observer(method, params);
        }
        if let Some(listener) = &call.listener {
            listener.notified(method, params);
        }
    }

    /// Whether another client's call has ended during this one, or shortly before it.
    fn follows_another_client(&self, call: &Call) -> bool {
        let since_ms = call.started_ms.saturating_sub(LATE_LOG_MS);
        self.recently_ended
            .lock()
            .has_other_than(call.caller_id, since_ms)
    }

    fn route_completion(&self, params: RawObject) {
        match self.url_questions.complete(&params) {
            Some(client) => client.notified(ELICITATION_COMPLETE, params),
            None => self.route_to_observer(ELICITATION_COMPLETE, params),
        }
    }

    fn route_to_observer(&self, method: &str, params: RawObject) {
        self.context.announce(RuntimeEvent::Notification {
            server: &self.server,
            instance_id: self.instance_id,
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
            } else {
                let now = self.context.now();
                self.lists_changed_ms.store(now, Ordering::Relaxed);
            }
            return self.context.announce(RuntimeEvent::ListChanged(list));
        }
        match method {
            "notifications/progress" => self.route_progress(params),
            "notifications/resources/updated" => self.route_to_observer(method, params),
            ELICITATION_COMPLETE if self.context.is_shared() => self.route_completion(params),
            _ => self.route_to_sole_owner(method, params),
        }
    }

    async fn asked(&self, method: &str, params: RawObject) -> Reply {
        let answer = self.answer(method, params);
        if method == LIST_ROOTS && self.is_idle_for(0) {
            return self.roots_delivery.deliver(&self.context, answer).await;
        }
        answer.await
    }

    fn printed(&self, line: &str) {
        if let Some(text) = self.printed.push(line)
            && let Some(store) = &self.context.ports.activity
            && let Some(redactor) = self.redactor.lock().clone()
        {
            store.add_line(PrintedLine {
                server: self.server.clone(),
                time_ms: self.context.now(),
                text,
                redactor,
            });
        }
    }
}

impl CallGuard {
    /// Takes the call off the router, since the server has answered it.
    pub(super) fn finish(mut self) {
        self.ending = Ending::Answered;
    }

    /// Takes the call off the router, since its timeout has passed.
    pub(super) fn time_out(mut self) {
        self.ending = Ending::TimedOut;
    }
}

impl Drop for CallGuard {
    fn drop(&mut self) {
        let call = &self.call;
        let router = &call.router;
        let now = router.context.now();
        if self.ending == Ending::Answered {
            router.mark_responsive();
        } else {
            // The server may go on working, so its next question could be for this client.
            router.recently_cancelled.lock().record(call.caller_id, now);
            if self.ending == Ending::TimedOut || call.silent_ms() >= LONG_SILENCE_MS {
                router.unanswered.fetch_add(1, Ordering::Relaxed);
                router.context.check_servers_soon();
            }
        }
        if router.context.is_shared() && call.listener.is_some() {
            router.recently_ended.lock().record(call.caller_id, now);
        }
        router.calls.lock().remove(&call.id);
        router.last_used_ms.store(now, Ordering::Relaxed);
        router.call_ended.notify_waiters();
    }
}
