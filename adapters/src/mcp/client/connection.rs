//! A connection over any transport. It hides the differences between the protocol's generations.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use openclaw_mcp_core::internal::backoff::Backoff;
use openclaw_mcp_core::internal::mcp::method;
use openclaw_mcp_core::internal::sync::Guarded;
use openclaw_mcp_core::ports::{
    Greeting, HttpFlavor, Introduction, LogLevel, McpConnection, NextChange, Reply, Request,
    RpcError,
};
use openclaw_mcp_core::{Error, ErrorKind, JsonObject, RawObject, Result};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

use super::dispatcher::Dispatcher;
use super::handshake;
use super::requests::{PingOutcome, RequestSender};
use super::session::{is_failure_about_session, may_report_lost_session};
use super::transport::{RequestStyle, Transport};

const PING_TIMEOUT: Duration = Duration::from_secs(5);
const LISTEN_BACKOFF: Backoff = Backoff {
    first: Duration::from_secs(1),
    longest: Duration::from_secs(30),
};

/// A server after the handshake.
pub(super) struct Connection {
    sender: RequestSender,
    greeting: Greeting,
    ping_timeout: Duration,
    uses_oauth: bool,
    /// The most verbose level that the session was set to.
    log_level: Guarded<Option<LogLevel>>,
    /// The `subscriptions/listen` requests of a stateless connection.
    subscriptions: Guarded<HashMap<Topic, AbortOnDropHandle<()>>>,
}

/// What one `subscriptions/listen` request is about.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Topic {
    Lists,
    Resource { uri: String },
}

impl Connection {
    /// Shakes hands on the transport. `deadline` is that of [`handshake::deadline`].
    pub(super) async fn start(
        transport: Arc<dyn Transport>,
        dispatcher: Arc<Dispatcher>,
        introduction: &Introduction,
        deadline: Instant,
    ) -> Result<Self> {
        dispatcher
            .transport
            .get_or_init(|| Arc::downgrade(&transport));
        // From here on, dropping the connection closes the transport.
        let mut connection = Self {
            sender: RequestSender {
                transport,
                dispatcher,
                capabilities: introduction.capabilities.clone(),
            },
            greeting: Greeting::default(),
            // The ping comes out of a request's time, so it must leave most of that.
            ping_timeout: PING_TIMEOUT.min(introduction.request_timeout / 4),
            uses_oauth: introduction.bearer.is_some(),
            log_level: Guarded::default(),
            subscriptions: Guarded::default(),
        };
        connection.greeting = handshake::perform(&connection.sender, deadline).await?;
        tracing::info!(
            version = connection.greeting.protocol_version,
            http = ?connection.http_flavor(),
            "the handshake is done"
        );
        if introduction.wants_updates {
            connection.watch_lists();
        }
        Ok(connection)
    }

    fn is_stateless(&self) -> bool {
        !self.sender.dispatcher.is_in_session()
    }

    fn watch_lists(&self) {
        let announces_changes = |list: &&str| {
            let capability = self.greeting.capabilities.get(list);
            capability.and_then(|capability| capability.get("listChanged")) == Some(&true.into())
        };
        let lists = self.sender.dispatcher.watched_lists.get_or_init(|| {
            ["tools", "prompts", "resources"]
                .into_iter()
                .filter(announces_changes)
                .collect()
        });
        if !self.is_stateless() {
            self.sender.transport.open_standing_stream();
        } else if !lists.is_empty() {
            let filter: JsonObject = lists
                .iter()
                .map(|list| (format!("{list}ListChanged"), true.into()))
                .collect();
            self.subscribe(Topic::Lists, filter.into());
        }
    }

    fn subscribe(&self, topic: Topic, filter: Value) {
        let task = tokio::spawn(keep_listening(self.sender.clone(), topic.clone(), filter));
        self.subscriptions
            .lock()
            .insert(topic, AbortOnDropHandle::new(task));
    }

    /// The stateless protocol has `subscriptions/listen` in place of these two methods.
    fn change_subscription(&self, request: &Request) -> Reply {
        let Some(uri) = request.params.get::<String>("uri") else {
            let message = "The request names no uri.";
            return Err(RpcError::new(RpcError::INVALID_PARAMS, message));
        };
        if request.method == method::SUBSCRIBE {
            let filter = json!({"resourceSubscriptions": [&uri]});
            self.subscribe(Topic::Resource { uri }, filter);
        } else {
            self.subscriptions.lock().remove(&Topic::Resource { uri });
        }
        Ok(json!({}).into())
    }

    async fn request_in_session(&self, request: Request) -> Result<Reply> {
        // Both steps are rare. Their boxes keep the future of a usual request small.
        if self.sender.dispatcher.session.is_doubted() {
            Box::pin(self.check_session()).await?;
        }
        if let Some(level) = request.log_level
            && self.needs_lower_log_level(level)
        {
            Box::pin(self.set_log_level(level)).await;
        }
        let outcome = self.sender.request(request, RequestStyle::InSession).await;
        if let Err(failure) = &outcome
            && self.may_be_about_refreshed_token(failure)
            && let PingOutcome::Failed(cause) = Box::pin(self.sender.ping(self.ping_timeout)).await
            && cause.kind() == ErrorKind::Conflict
        {
            // The session refuses the refreshed token for any request, so no tool has run.
            return Err(cause);
        }
        let raises_doubt = match &outcome {
            Ok(Ok(result)) => self.sender.is_http() && is_failure_about_session(result),
            Ok(Err(error)) => may_report_lost_session(error),
            Err(failure) => failure.kind() == ErrorKind::Protocol,
        };
        if raises_doubt {
            self.sender.doubt_session();
        }
        outcome
    }

    /// Some servers bind a session to its first token, and answer 403 or 404 to a later one.
    fn may_be_about_refreshed_token(&self, failure: &Error) -> bool {
        self.uses_oauth
            && match failure.kind() {
                ErrorKind::Forbidden => true,
                ErrorKind::Unavailable => self.sender.dispatcher.session.is_lost(),
                _ => false,
            }
    }

    /// Fails with `Conflict` if the session is lost, so that core sends the request on a new one.
    async fn check_session(&self) -> Result<()> {
        let session = &self.sender.dispatcher.session;
        tracing::debug!("checking the session after a failure");
        session.clear_doubt();
        let is_lost = match self.sender.ping(self.ping_timeout).await {
            PingOutcome::Busy => false,
            PingOutcome::Answered(Ok(result)) => is_failure_about_session(&result),
            PingOutcome::Answered(Err(error)) => may_report_lost_session(&error),
            PingOutcome::Unanswered => true,
            // The transport raises a doubt when the server itself refuses a request.
            PingOutcome::Failed(_) if session.is_doubted() || !self.is_open() => true,
            PingOutcome::Failed(failure) => match failure.kind() {
                ErrorKind::Protocol => true,
                ErrorKind::Unauthorized => return Err(failure),
                _ => {
                    session.doubt();
                    false
                }
            },
        };
        if !is_lost {
            return Ok(());
        }
        session.mark_lost();
        let message = "It no longer knows the session.";
        Err(Error::new(ErrorKind::Conflict, message))
    }

    fn needs_lower_log_level(&self, wanted: LogLevel) -> bool {
        let logging = self.greeting.capabilities.get("logging");
        logging.is_some_and(|capability| !capability.is_null())
            && self.log_level.lock().is_none_or(|current| wanted < current)
    }

    async fn set_log_level(&self, level: LogLevel) {
        *self.log_level.lock() = Some(level);
        let params = RawObject::default().with("level", &level);
        let request = Request::new(method::SET_LOG_LEVEL, params);
        let outcome = self.sender.request(request, RequestStyle::InSession).await;
        if !matches!(outcome, Ok(Ok(_))) {
            tracing::debug!("the server did not take the log level");
        }
    }
}

/// Listens for the notifications in the filter, and again whenever the server ends the stream.
async fn keep_listening(sender: RequestSender, topic: Topic, filter: Value) {
    let params = RawObject::default().with("notifications", &filter);
    let mut failures = 0;
    while sender.dispatcher.exchange.ending().is_none() {
        let started = Instant::now();
        let request = Request::new(method::LISTEN, params.clone());
        if let Ok(Err(refusal)) = sender.request(request, RequestStyle::Stateless).await
            && let RpcError::METHOD_NOT_FOUND | RpcError::INVALID_PARAMS = refusal.code
        {
            tracing::warn!(code = refusal.code, "the server refuses a subscription");
            return;
        }
        if topic == Topic::Lists {
            sender.dispatcher.note_gap_in_stream();
        }
        if started.elapsed() >= LISTEN_BACKOFF.longest {
            failures = 0;
        }
        let pause = LISTEN_BACKOFF.pause(failures);
        tracing::debug!(?pause, "a subscription ended, and will be made again");
        sleep(pause).await;
        failures += 1;
    }
}

#[async_trait]
impl McpConnection for Connection {
    fn greeting(&self) -> &Greeting {
        &self.greeting
    }

    fn http_flavor(&self) -> Option<HttpFlavor> {
        self.sender.transport.http_flavor()
    }

    fn process_id(&self) -> Option<u32> {
        self.sender.transport.process_id()
    }

    async fn request(&self, request: Request) -> Result<Reply> {
        if !self.is_stateless() {
            return self.request_in_session(request).await;
        }
        match request.method {
            method::SUBSCRIBE | method::UNSUBSCRIBE => Ok(self.change_subscription(&request)),
            _ => self.sender.request(request, RequestStyle::Stateless).await,
        }
    }

    fn notify(&self, method: &'static str, params: RawObject) {
        if !self.is_stateless() {
            self.sender.notify(method, &params);
        }
    }

    fn is_open(&self) -> bool {
        let dispatcher = &self.sender.dispatcher;
        !dispatcher.session.is_lost() && dispatcher.exchange.ending().is_none()
    }

    fn watch_end(&self) -> Option<NextChange> {
        let lost = self.sender.dispatcher.session.lost.clone();
        let ended = self.sender.dispatcher.exchange.ended.clone();
        Some(Box::pin(async move {
            tokio::select! {
                () = lost.cancelled() => {}
                () = ended.cancelled() => {}
            }
        }))
    }

    async fn close(&self) {
        self.subscriptions.lock().clear();
        self.sender.clone().close().await;
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let closing = self.sender.clone().close();
        self.sender.dispatcher.runtime.spawn(closing);
    }
}
