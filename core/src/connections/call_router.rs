//! Passes what a server sends of its own accord to the call that it belongs to, and to nobody else.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::Notify;

use super::Context;
use super::printed::PrintedLines;
use crate::base::sync::{Guarded, OnDrop};
use crate::ports::{Listener, LogLevel, Reply, RpcError};
use crate::{JsonObject, RawJson, RawObject};

/// How long a server's request waits for the calls of other clients to end, so that its owner is beyond doubt.
const OWNER_PATIENCE: Duration = Duration::from_secs(10);
/// A server may ignore a cancellation, so what it asks this soon after one may still belong to that call.
const QUESTION_AFTERMATH_MS: u64 = 60_000;
/// The same for its log, where less is at stake.
const LOG_AFTERMATH_MS: u64 = 1000;

static NEXT_ID: AtomicU64 = AtomicU64::new(1);

/// On whose behalf a request is made.
#[derive(Clone)]
pub(crate) struct Caller {
    /// The same for all requests of one client.
    pub id: u64,
    pub listener: Option<Arc<dyn Listener>>,
    pub capabilities: Option<Arc<JsonObject>>,
    pub log_level: Option<LogLevel>,
    /// Whether it deals with an `input_required` result itself.
    pub takes_input_required: bool,
}

impl Default for Caller {
    fn default() -> Self {
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self {
            id,
            listener: None,
            capabilities: None,
            log_level: None,
            takes_input_required: false,
        }
    }
}

/// A change in a runtime that belongs to no call.
pub(crate) enum Update<'a> {
    /// A list has changed: `tools`, `prompts` or `resources`.
    List(&'a str),
    /// A notification of a server.
    Notice {
        server: &'a str,
        method: &'a str,
        params: RawObject,
    },
    /// Something that the operator should know.
    Trouble(String),
}

/// Follows a whole runtime.
#[async_trait]
pub(crate) trait Observer: Send + Sync {
    fn updated(&self, update: Update<'_>);

    /// A server's request outside any call.
    async fn asked(&self, method: &str, params: RawObject) -> Reply;
}

/// One for each server, across its connections.
pub(super) struct CallRouter {
    context: Arc<Context>,
    server: String,
    calls: Guarded<BTreeMap<u64, Arc<Call>>>,
    call_ended: Notify,
    /// The last two callers that gave up a call, and when.
    abandoned: Guarded<[(u64, u64); 2]>,
    pub printed: PrintedLines,
    pub has_stale_tools: AtomicBool,
    pub last_used_ms: AtomicU64,
}

/// A request in flight.
pub(super) struct Call {
    router: Arc<CallRouter>,
    id: u64,
    caller: u64,
    listener: Option<Arc<dyn Listener>>,
    progress_token: Option<RawJson>,
    last_heard_ms: AtomicU64,
    open_questions: AtomicU32,
}

/// Keeps a call on the router until it is dropped.
pub(super) struct CallGuard {
    pub call: Arc<Call>,
    pub is_answered: bool,
}

impl CallRouter {
    pub(super) fn new(context: Arc<Context>, server: String) -> Arc<Self> {
        let last_used_ms = context.now().into();
        let (calls, abandoned, printed) = Default::default();
        Arc::new(Self {
            context,
            server,
            calls,
            call_ended: Notify::new(),
            abandoned,
            printed,
            has_stale_tools: false.into(),
            last_used_ms,
        })
    }

    /// Registers a request. Its progress token is replaced by one that no other client can have chosen.
    pub(super) fn register(self: &Arc<Self>, caller: &Caller, params: &mut RawObject) -> CallGuard {
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let swap = |meta: &mut RawObject| {
            meta.remove("progressToken")
                .inspect(|_| meta.set("progressToken", &id))
        };
        let call = Arc::new(Call {
            router: self.clone(),
            id,
            caller: caller.id,
            listener: caller.listener.clone(),
            progress_token: params
                .has("_meta")
                .then(|| params.edit_meta(swap))
                .flatten(),
            last_heard_ms: self.context.now().into(),
            open_questions: 0.into(),
        });
        self.calls.lock().insert(id, call.clone());
        CallGuard {
            call,
            is_answered: false,
        }
    }

    pub(super) fn is_busy(&self) -> bool {
        !self.calls.lock().is_empty()
    }

    /// The newest call begun up to `latest`, if all of those are one client's and no other's was given up since.
    fn owner(&self, latest: u64, since_ms: u64) -> Option<Arc<Call>> {
        let calls = self.calls.lock();
        let mut candidates = calls.range(..=latest).map(|(_, call)| call);
        let newest = candidates.next_back()?;
        let is_rival = |(caller, at): &(u64, u64)| *caller != newest.caller && *at > since_ms;
        let is_sole = candidates.all(|call| call.caller == newest.caller)
            && !self.abandoned.lock().iter().any(is_rival);
        is_sole.then(|| newest.clone())
    }
}

#[async_trait]
impl Listener for CallRouter {
    fn notified(&self, method: &str, params: RawObject) {
        let list = method
            .strip_prefix("notifications/")
            .and_then(|rest| rest.strip_suffix("/list_changed"));
        if let Some(list) = list {
            self.has_stale_tools
                .fetch_or(list == "tools", Ordering::Relaxed);
            self.context.announce(Update::List(list));
        } else if method == "notifications/progress" {
            let call = params
                .get("progressToken")
                .and_then(|id: u64| self.calls.lock().get(&id).cloned());
            call.inspect(|call| call.progressed(params));
        } else if let Some(call) = (method != "notifications/resources/updated")
            .then(|| {
                self.owner(
                    u64::MAX,
                    self.context.now().saturating_sub(LOG_AFTERMATH_MS),
                )
            })
            .flatten()
        {
            call.listener
                .as_ref()
                .inspect(|listener| listener.notified(method, params));
        } else {
            self.context.announce(Update::Notice {
                server: &self.server,
                method,
                params,
            });
        }
    }

    /// The call that caused it waits for the answer, so the owner shows once the calls of all other clients have ended.
    async fn asked(&self, method: &str, params: RawObject) -> Reply {
        let (latest, now) = (
            self.calls.lock().keys().next_back().copied(),
            self.context.now(),
        );
        let find_owner = async {
            loop {
                let ended = self.call_ended.notified();
                let latest = latest?;
                self.calls.lock().range(..=latest).next()?;
                match self.owner(latest, now.saturating_sub(QUESTION_AFTERMATH_MS)) {
                    Some(call) => return Some(call),
                    None => ended.await,
                }
            }
        };
        match (
            self.context
                .ports
                .clock
                .timeout(OWNER_PATIENCE, find_owner)
                .await,
            self.context.observer(),
        ) {
            (Some(Some(call)), _) => call.asked(method, params).await,
            (Some(None), Some(observer)) => observer.asked(method, params).await,
            (Some(None), None) => nobody_answers(method),
            (None, _) => Err(RpcError::new(
                RpcError::INTERNAL,
                "Several clients have calls in flight, and none can be told to be meant.",
            )),
        }
    }

    fn printed(&self, line: &str) {
        self.printed.push(line);
    }
}

/// The answer when there is no one to ask.
pub(crate) fn nobody_answers(method: &str) -> Reply {
    match method {
        "elicitation/create" => Ok(serde_json::json!({"action": "decline"}).into()),
        _ => Err(RpcError::unknown_method(method)),
    }
}

impl Call {
    fn heard(&self) {
        self.last_heard_ms
            .store(self.router.context.now(), Ordering::Relaxed);
    }

    fn progressed(&self, params: RawObject) {
        self.heard();
        if let Some((listener, token)) = self.listener.as_ref().zip(self.progress_token.as_ref()) {
            listener.notified(
                "notifications/progress",
                params.with("progressToken", token),
            );
        }
    }

    /// Returns once the server has been silent for `limit`. Progress counts as a sign of life, and so does a question.
    pub(super) async fn silence(&self, limit: Duration) {
        let (context, mut left) = (&self.router.context, limit);
        while !left.is_zero() {
            let heard_before = self.last_heard_ms.load(Ordering::Relaxed);
            context.ports.clock.sleep(left).await;
            let heard = self.last_heard_ms.load(Ordering::Relaxed);
            left = match self.open_questions.load(Ordering::Relaxed) {
                0 if heard == heard_before => Duration::ZERO,
                0 => {
                    limit.saturating_sub(Duration::from_millis(context.now().saturating_sub(heard)))
                }
                _ => limit,
            };
        }
    }
}

#[async_trait]
impl Listener for Call {
    fn notified(&self, method: &str, params: RawObject) {
        match &self.listener {
            Some(listener) if method == "notifications/message" => {
                listener.notified(method, params)
            }
            None if method == "notifications/message" => {}
            _ => self.router.notified(method, params),
        }
    }

    async fn asked(&self, method: &str, params: RawObject) -> Reply {
        let Some(listener) = &self.listener else {
            return nobody_answers(method);
        };
        self.open_questions.fetch_add(1, Ordering::Relaxed);
        let _answered = OnDrop::new(|| {
            self.heard();
            self.open_questions.fetch_sub(1, Ordering::Relaxed);
        });
        listener.asked(method, params).await
    }
}

impl Drop for CallGuard {
    fn drop(&mut self) {
        let Call {
            router, id, caller, ..
        } = &*self.call;
        let now = router.context.now();
        if !self.is_answered {
            let mut abandoned = router.abandoned.lock();
            *abandoned = [
                (*caller, now),
                abandoned[usize::from(abandoned[0].0 == *caller)],
            ];
        }
        router.calls.lock().remove(id);
        router.last_used_ms.store(now, Ordering::Relaxed);
        router.call_ended.notify_waiters();
    }
}
