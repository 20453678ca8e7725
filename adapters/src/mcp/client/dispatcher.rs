//! Hands each message from a server to the request or the listener that it is for.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use openclaw_mcp_core::internal::mcp::{self, Message, ProtocolVersion, meta, method};
use openclaw_mcp_core::ports::{Listener, Reply, RpcError};
use openclaw_mcp_core::{Error, RawJson, RawObject, Result};
use serde_json::json;
use tokio::runtime::Handle;
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

use super::malformed::{self, Outline};
use super::session::SessionStatus;
use super::transport::{OutgoingMessage, Transport};
use crate::mcp::wire::{self, Exchange};

/// How long a notification or a response may take to go out.
const ONE_WAY_TIMEOUT: Duration = Duration::from_secs(30);

/// The state of one connection that its transport shares.
pub(super) struct Dispatcher {
    /// The requests in flight. Each ends with the server's reply, or with why there is none.
    pub exchange: Arc<Exchange<Result<Reply>>>,
    pub listener: Arc<dyn Listener>,
    /// The protocol version, once the handshake has settled it.
    pub version: OnceLock<ProtocolVersion>,
    pub session: SessionStatus,
    /// The transport holds the dispatcher, so this reference is weak.
    pub transport: OnceLock<Weak<dyn Transport>>,
    /// The notifications that are on their way out.
    pub background_sends: TaskTracker,
    /// A connection may be dropped on any thread, so it remembers its runtime.
    pub runtime: Handle,
    /// The lists whose changes the server announces and core wants to hear of.
    pub watched_lists: OnceLock<Vec<&'static str>>,
    may_have_missed_changes: AtomicBool,
    /// Whether a notification or a response went out since the last reply came in.
    has_sent_one_way: AtomicBool,
}

impl Dispatcher {
    pub(super) fn new(listener: Arc<dyn Listener>) -> Arc<Self> {
        Arc::new(Self {
            exchange: Arc::default(),
            listener,
            version: OnceLock::new(),
            session: SessionStatus::default(),
            transport: OnceLock::new(),
            background_sends: TaskTracker::new(),
            runtime: Handle::current(),
            watched_lists: OnceLock::new(),
            may_have_missed_changes: AtomicBool::new(false),
            has_sent_one_way: AtomicBool::new(false),
        })
    }

    /// Whether the server has answered `initialize`.
    pub(super) fn is_in_session(&self) -> bool {
        self.version
            .get()
            .is_some_and(|version| version.has_sessions())
    }

    /// Dispatches the messages in the text, and says whether it held any.
    ///
    /// `request` is the request whose HTTP response held the text.
    pub(super) fn receive(self: &Arc<Self>, text: &str, request: Option<&OutgoingMessage>) -> bool {
        let mut messages = Message::parse_all(text);
        if messages.is_empty()
            && let Some(mended) = malformed::without_non_finite_numbers(text)
        {
            messages = Message::parse_all(&mended);
        }
        let listener = request
            .and_then(|request| request.listener.as_ref())
            .unwrap_or(&self.listener);
        let held_any = !messages.is_empty();
        for message in messages {
            match message {
                Message::Response { id, reply } => self.on_response(&id, reply, request),
                Message::Notification { method, params } => {
                    self.on_notification(&method, params, &**listener);
                }
                Message::Request { id, method, params } => {
                    self.on_request(id, method, params, listener.clone());
                }
            }
        }
        held_any
    }

    /// Fails the request that this undecodable text was meant to answer, if that can be told.
    pub(super) fn receive_malformed(&self, text: &str, request: Option<&OutgoingMessage>) {
        let Some(outline) = Outline::of_response(text) else {
            return;
        };
        let own_id = request.and_then(|request| request.id);
        let answered_id = match outline.id {
            Some(id) if outline.is_json_rpc() => Some(id),
            _ if !outline.has_result_or_error => None,
            _ if own_id.is_some() => own_id,
            // Some servers write the id last, where a reply that was cut short has lost it.
            None if outline.is_json_rpc() && malformed::syntax_error(text).is_some() => {
                self.exchange.only_awaited_id()
            }
            _ => None,
        };
        match answered_id {
            Some(id) => self.fail(id, malformed::error_for(text)),
            None => tracing::debug!("passed over JSON that is not an MCP message"),
        }
    }

    /// Ends one of our requests without a reply.
    pub(super) fn fail(&self, id: u64, reason: Error) {
        self.exchange.settle_id(id, Err(reason));
    }

    fn on_response(&self, id: &RawJson, reply: Reply, request: Option<&OutgoingMessage>) {
        match (wire::parse_id(id.as_str()), reply) {
            (Some(id), reply) => {
                tracing::trace!(id, "received a reply");
                self.has_sent_one_way.store(false, Ordering::Relaxed);
                self.exchange.settle_id(id, Ok(reply));
            }
            (None, Err(error)) => self.on_error_without_id(error, request),
            (None, Ok(_)) => tracing::warn!("dropped a result that names none of our requests"),
        }
    }

    fn on_error_without_id(&self, error: RpcError, request: Option<&OutgoingMessage>) {
        let answered_id = match request {
            Some(request) => request.id,
            // Many servers answer a notification that they do not know with such an error.
            None if self.has_sent_one_way.load(Ordering::Relaxed) => None,
            None => self.exchange.only_awaited_id(),
        };
        if let Some(id) = answered_id {
            self.exchange.settle_id(id, Ok(Err(error)));
            return;
        }
        tracing::warn!(code = error.code, "an error names none of our requests");
        self.listener.printed(&error.message);
    }

    fn on_notification(&self, method: &str, mut params: RawObject, listener: &dyn Listener) {
        match method {
            method::CANCELLED => {
                if let Some(id) = params.get::<RawJson>("requestId") {
                    self.exchange.cancel(&id);
                }
            }
            method::LISTEN_ACKNOWLEDGED => self.announce_missed_changes(),
            _ => {
                params.edit_meta(|fields| fields.remove(meta::SUBSCRIPTION_ID));
                listener.notified(method, params);
            }
        }
    }

    fn on_request(
        self: &Arc<Self>,
        id: RawJson,
        method: String,
        params: RawObject,
        listener: Arc<dyn Listener>,
    ) {
        let dispatcher = self.clone();
        let response_id = id.clone();
        let task = self.exchange.serve(&id, async move {
            let reply = if method == method::PING {
                Ok(RawJson::from(json!({})))
            } else {
                listener.asked(&method, params).await
            };
            let response = OutgoingMessage {
                text: mcp::response(&response_id, &reply),
                ..OutgoingMessage::default()
            };
            dispatcher.send_one_way(response).await;
        });
        if task.is_none() {
            tracing::warn!("dropped a server's request: its id is in use, or too many are open");
        }
    }

    /// Records that the stream on which the server announces changes was down.
    pub(super) fn note_gap_in_stream(&self) {
        self.may_have_missed_changes.store(true, Ordering::Relaxed);
    }

    /// After such a gap, tells core that each watched list may have changed.
    pub(super) fn announce_missed_changes(&self) {
        if !self.may_have_missed_changes.swap(false, Ordering::Relaxed) {
            return;
        }
        for list in self.watched_lists.get().into_iter().flatten() {
            let method = format!("notifications/{list}/list_changed");
            self.listener.notified(&method, RawObject::default());
        }
    }

    /// Records that a message which expects no reply is going out.
    pub(super) fn note_one_way_message(&self) {
        self.has_sent_one_way.store(true, Ordering::Relaxed);
    }

    /// Sends a notification without waiting.
    pub(super) fn send_in_background(&self, message: OutgoingMessage) {
        self.background_sends
            .spawn_on(self.send_one_way(message), &self.runtime);
    }

    fn send_one_way(&self, message: OutgoingMessage) -> impl Future<Output = ()> + use<> {
        self.note_one_way_message();
        let transport = self.transport.get().and_then(Weak::upgrade);
        async move {
            let Some(transport) = transport else {
                return;
            };
            let method = message.method;
            match timeout(ONE_WAY_TIMEOUT, transport.send(message)).await {
                Ok(Ok(())) => {}
                Ok(Err(failure)) => {
                    tracing::warn!(method, kind = ?failure.kind(), "a message was not delivered");
                }
                Err(_) => tracing::warn!(method, "a message was not delivered in time"),
            }
        }
    }
}
