//! Passes a server's notifications and requests to the call that they belong to, and to no other.

mod instance_roots;
mod owners;
mod usage;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering};

use async_trait::async_trait;
use tokio::sync::{Notify, OnceCell};

use super::asking_requests::AskingRequests;
use super::call::Call;
use super::printed::PrintedLines;
use super::recent_callers::RecentCallers;
use super::roots::{Roots, RootsDelivery};
use super::url_questions::UrlQuestions;
use super::{Caller, Context, RuntimeEvent, default_reply};
use crate::RawObject;
use crate::base::sync::Guarded;
use crate::definition::ResolvedServer;
use crate::mcp::method::{self, ELICITATION_COMPLETE};
use crate::ports::{Listener, PrintedLine, Redactor, Reply, RpcError};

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

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Answered,
    TimedOut,
    Cancelled,
}

impl CallRouter {
    pub(super) fn new(context: Arc<Context>, server: String) -> Arc<Self> {
        Self::with_roots(context, server, None)
    }

    /// With `None`, the roots are those of the client during whose call the server first asks.
    pub(super) fn with_roots(
        context: Arc<Context>,
        server: String,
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

    /// Has what the process prints written to the server's log, without this definition's secrets.
    pub(super) fn log_to(&self, server: Arc<ResolvedServer>) {
        *self.redactor.lock() = Some(Arc::new(move |text| server.scrub(text)));
    }

    /// Whether the server has asked something without saying for which call.
    pub(super) fn asks_outside_calls(&self) -> bool {
        self.asks_outside_calls.load(Ordering::Relaxed)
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
        match self.owner_of_notification() {
            Some(call) => call.report(method, params),
            None => self.route_to_observer(method, params),
        }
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
            roots: self.roots(),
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
            method::PROGRESS => self.route_progress(params),
            method::RESOURCE_UPDATED => self.route_to_observer(method, params),
            ELICITATION_COMPLETE if self.context.is_shared() => self.route_completion(params),
            _ => self.route_to_sole_owner(method, params),
        }
    }

    async fn asked(&self, method: &str, params: RawObject) -> Reply {
        let answer = self.answer(method, params);
        if method == method::LIST_ROOTS && self.is_idle_for(0) {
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
                router.count_unanswered();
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
