//! One request in flight: its deadline, and the way back to its client.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::time::Duration;

use async_trait::async_trait;

use super::asking_requests::subject_of;
use super::call_router::CallRouter;
use super::{Caller, default_reply};
use crate::base::sync::OnDrop;
use crate::mcp::{LogLevel, method};
use crate::ports::{Listener, Reply, RpcError};
use crate::{RawJson, RawObject};

/// What the clients of a shared server get if they choose no level.
pub(super) const SHARED_LOG_LEVEL: LogLevel = LogLevel::Info;

static NEXT_CALL_ID: AtomicU64 = AtomicU64::new(1);

/// A request in flight.
pub(super) struct Call {
    /// A later call has a higher id. The server gets it as the progress token.
    pub id: u64,
    pub caller_id: u64,
    pub started_ms: u64,
    /// The tool, prompt or resource that it is about.
    pub subject: Option<String>,
    pub listener: Option<Arc<dyn Listener>>,
    pub router: Arc<CallRouter>,
    /// Whether the client has chosen a log level.
    has_log_level: bool,
    /// The progress token that the client chose.
    progress_token: Option<RawJson>,
    last_activity_ms: AtomicU64,
    open_questions: AtomicU32,
}

impl Call {
    /// Replaces the progress token in `params`, since two clients may have chosen the same one.
    pub(super) fn new(router: Arc<CallRouter>, caller: &Caller, params: &mut RawObject) -> Self {
        let id = NEXT_CALL_ID.fetch_add(1, Ordering::Relaxed);
        let now = router.context.now();
        Self {
            id,
            started_ms: now,
            subject: subject_of(params),
            caller_id: caller.id,
            listener: caller.listener.clone(),
            has_log_level: caller.log_level.is_some(),
            progress_token: replace_progress_token(params, id),
            last_activity_ms: AtomicU64::new(now),
            open_questions: AtomicU32::new(0),
            router,
        }
    }

    fn restart_timeout(&self) {
        let now = self.router.context.now();
        self.last_activity_ms.store(now, Ordering::Relaxed);
    }

    /// How long the server has said nothing about this call, though it waited for no answer.
    pub(super) fn silent_ms(&self) -> u64 {
        if self.open_questions.load(Ordering::Relaxed) > 0 {
            return 0;
        }
        let last_activity_ms = self.last_activity_ms.load(Ordering::Relaxed);
        self.router.context.now().saturating_sub(last_activity_ms)
    }

    /// Remembers the pages that a server's error sends this call's client to.
    pub(super) fn record_error(&self, error: &RpcError) {
        if self.router.context.is_shared()
            && let Some(listener) = &self.listener
        {
            self.router.url_questions.record_error(error, listener);
        }
    }

    /// Passes a progress notification to the client, under the client's own token.
    pub(super) fn report_progress(&self, params: RawObject) {
        self.restart_timeout();
        if let Some(listener) = &self.listener
            && let Some(token) = &self.progress_token
        {
            let params = params.with("progressToken", token);
            listener.notified(method::PROGRESS, params);
        }
    }

    /// Passes on a notification that does not name its call, such as a log message.
    pub(super) fn report(&self, method: &str, params: RawObject) {
        // The server may send debug messages only because another client has asked for them.
        let is_unwanted = self.router.context.is_shared()
            && !self.has_log_level
            && method == method::LOG_MESSAGE
            && !SHARED_LOG_LEVEL.admits(&params);
        if let Some(listener) = &self.listener
            && !is_unwanted
        {
            listener.notified(method, params);
        }
    }

    /// Puts a server's question to the client. The call's timeout is suspended meanwhile.
    pub(super) async fn ask_client(&self, method: &str, params: RawObject) -> Reply {
        let Some(listener) = &self.listener else {
            return default_reply(method);
        };
        if self.router.context.is_shared() {
            self.router.url_questions.record(&params, listener);
        }
        self.open_questions.fetch_add(1, Ordering::Relaxed);
        let _close_question = OnDrop::new(|| {
            self.restart_timeout();
            self.open_questions.fetch_sub(1, Ordering::Relaxed);
        });
        listener.asked(method, params).await
    }

    /// Returns once `timeout` has passed with no progress and no open question.
    pub(super) async fn timed_out(&self, timeout: Duration) {
        let context = &self.router.context;
        let mut remaining = timeout;
        while !remaining.is_zero() {
            let activity_before = self.last_activity_ms.load(Ordering::Relaxed);
            context.ports.clock.sleep(remaining).await;
            let activity = self.last_activity_ms.load(Ordering::Relaxed);
            if self.open_questions.load(Ordering::Relaxed) > 0 {
                remaining = timeout;
            } else if activity == activity_before {
                return;
            } else {
                let silent_ms = context.now().saturating_sub(activity);
                remaining = timeout.saturating_sub(Duration::from_millis(silent_ms));
            }
        }
    }
}

/// Returns the token that was there. A request without one gets none.
fn replace_progress_token(params: &mut RawObject, new_token: u64) -> Option<RawJson> {
    if !params.has("_meta") {
        return None;
    }
    params.edit_meta(|meta| {
        let old_token = meta.remove("progressToken")?;
        meta.set("progressToken", &new_token);
        Some(old_token)
    })
}

/// Takes what a server sends on the request's own stream, where the transport has one.
#[async_trait]
impl Listener for Call {
    fn notified(&self, method: &str, params: RawObject) {
        if method == method::LOG_MESSAGE {
            self.report(method, params);
        } else {
            self.router.notified(method, params);
        }
    }

    async fn asked(&self, method: &str, params: RawObject) -> Reply {
        if self.router.keeps_roots_apart(method) {
            return self.router.answer_roots().await;
        }
        self.ask_client(method, params).await
    }
}
