//! Sends requests and notifications on a transport, and waits for the replies.

use std::sync::Arc;
use std::time::Duration;

use openclaw_mcp_core::internal::mcp::{self, ProtocolVersion, meta, method};
use openclaw_mcp_core::internal::sync::OnDrop;
use openclaw_mcp_core::ports::{HttpFlavor, Reply, Request};
use openclaw_mcp_core::{Error, JsonObject, RawObject, Result};
use serde::Serialize;
use serde_json::json;
use tokio::time::timeout;

use super::dispatcher::Dispatcher;
use super::transport::{OutgoingMessage, RequestStyle, Transport};
use crate::mcp::wire::{headers, unavailable};

/// The version of every request that belongs to no session.
pub(super) const STATELESS_VERSION: ProtocolVersion = ProtocolVersion::V2026_07_28;
/// How long closing waits for cancellations to go out.
const FLUSH_TIMEOUT: Duration = Duration::from_millis(500);

/// The sending half of a connection.
#[derive(Clone)]
pub(super) struct RequestSender {
    pub transport: Arc<dyn Transport>,
    pub dispatcher: Arc<Dispatcher>,
    /// The client capabilities that the connection declares.
    pub capabilities: Arc<JsonObject>,
}

/// What became of a `ping`.
pub(super) enum PingOutcome {
    Answered(Reply),
    Failed(Error),
    /// The server has not even taken the request, as when a tool blocks its only thread.
    Busy,
    /// The server took the request, and no reply came on its stream.
    Unanswered,
}

impl RequestSender {
    /// Sends a request and waits for its reply. Dropping the future cancels the request.
    pub(super) async fn request(&self, mut request: Request, style: RequestStyle) -> Result<Reply> {
        let mut routing_headers = Vec::new();
        if style != RequestStyle::InSession {
            self.add_stateless_meta(&mut request);
            routing_headers = routing_headers_of(&request);
        }
        let mut expected = self.dispatcher.exchange.expect()?;
        let id = expected.id;
        let method = request.method;
        tracing::trace!(method, id, "sending a request");
        let cancel_on_drop = OnDrop::new(|| self.cancel(id, style));
        let message = OutgoingMessage {
            text: mcp::request(id, method, &request.params),
            id: Some(id),
            method,
            style,
            routing_headers,
            listener: request.listener,
        };
        let outcome = tokio::select! {
            biased;
            Err(failure) = self.transport.send(message) => Err(failure),
            outcome = expected.reply() => outcome.flatten(),
        };
        cancel_on_drop.disarm();
        outcome
    }

    /// Sends a `ping` in the session. Sending and the reply may each take up to `limit`.
    pub(super) async fn ping(&self, limit: Duration) -> PingOutcome {
        let mut expected = match self.dispatcher.exchange.expect() {
            Ok(expected) => expected,
            Err(failure) => return PingOutcome::Failed(failure),
        };
        let message = OutgoingMessage {
            text: mcp::request(expected.id, method::PING, &RawObject::default()),
            id: Some(expected.id),
            method: method::PING,
            ..OutgoingMessage::default()
        };
        match timeout(limit, self.transport.send(message)).await {
            Ok(Ok(())) => {}
            Ok(Err(failure)) => return PingOutcome::Failed(failure),
            Err(_) if self.dispatcher.exchange.awaits(expected.id) => return PingOutcome::Busy,
            Err(_) => {}
        }
        match timeout(limit, expected.reply()).await.map(Result::flatten) {
            Ok(Ok(reply)) => PingOutcome::Answered(reply),
            Ok(Err(failure)) => PingOutcome::Failed(failure),
            Err(_) => PingOutcome::Unanswered,
        }
    }

    pub(super) fn notify(&self, method: &'static str, params: &impl Serialize) {
        self.dispatcher
            .send_in_background(OutgoingMessage::notification(method, params));
    }

    pub(super) fn is_http(&self) -> bool {
        self.transport.http_flavor().is_some()
    }

    pub(super) fn is_streamable_http(&self) -> bool {
        self.transport.http_flavor() == Some(HttpFlavor::Streamable)
    }

    /// Has the session checked before the next request. A child process cannot lose its session.
    pub(super) fn doubt_session(&self) {
        if self.is_http() && self.dispatcher.is_in_session() {
            self.dispatcher.session.doubt();
        }
    }

    /// Lets pending notifications go out, fails the requests in flight, and ends the transport.
    pub(super) async fn close(self) {
        let sends = &self.dispatcher.background_sends;
        sends.close();
        if timeout(FLUSH_TIMEOUT, sends.wait()).await.is_err() {
            tracing::debug!("closing before every notification has gone out");
        }
        self.dispatcher
            .exchange
            .end(unavailable("The connection was closed."));
        self.transport.close().await;
    }

    fn cancel(&self, id: u64, style: RequestStyle) {
        let is_handshake = self.dispatcher.version.get().is_none();
        let closing_the_stream_cancels =
            style != RequestStyle::InSession && self.is_streamable_http();
        if is_handshake || closing_the_stream_cancels {
            return;
        }
        self.notify(method::CANCELLED, &json!({"requestId": id}));
        // The caller may have given up because the stream for the replies has fallen silent.
        self.doubt_session();
    }

    /// Adds to the request what a handshake would have said.
    fn add_stateless_meta(&self, request: &mut Request) {
        let capabilities = request.capabilities.as_ref().unwrap_or(&self.capabilities);
        request.params.edit_meta(|fields| {
            fields.set(meta::PROTOCOL_VERSION, &STATELESS_VERSION);
            fields.set(meta::CLIENT_INFO, &mcp::implementation());
            fields.set(meta::CLIENT_CAPABILITIES, capabilities);
            if let Some(level) = &request.log_level {
                fields.set(meta::LOG_LEVEL, level);
            }
        });
    }
}

/// The headers by which a gateway can route a stateless request without reading it.
fn routing_headers_of(request: &Request) -> Vec<(String, String)> {
    let mut routing = Vec::new();
    let mut add = |name: String, value: &str| routing.push((name, headers::encode(value)));
    add(
        headers::HEADER_MCP_PROTOCOL_VERSION.into(),
        STATELESS_VERSION.name(),
    );
    add(headers::HEADER_MCP_METHOD.into(), request.method);
    if let Some(subject) = method::subject(request.method, &request.params) {
        add(headers::HEADER_MCP_NAME.into(), &subject);
    }
    for (name, value) in &request.mirrored_arguments {
        add(format!("{}{name}", headers::HEADER_MCP_PARAM_PREFIX), value);
    }
    routing
}
