//! What each transport provides: a way to send one message.

use std::sync::Arc;

use async_trait::async_trait;
use openclaw_mcp_core::Result;
use openclaw_mcp_core::internal::mcp;
use openclaw_mcp_core::ports::{HttpFlavor, Listener};
use serde::Serialize;

/// Carries messages to one server, and hands all that arrives to the connection's dispatcher.
#[async_trait]
pub(super) trait Transport: Send + Sync {
    /// Sends the message. If the HTTP response holds the reply, it has been dispatched on return.
    async fn send(&self, message: OutgoingMessage) -> Result<()>;

    /// Which HTTP transport this is, or `None` for stdio.
    fn http_flavor(&self) -> Option<HttpFlavor>;

    /// The id of the server's process, for stdio.
    fn process_id(&self) -> Option<u32> {
        None
    }

    /// Starts to receive what the server sends outside any request, if that needs a stream.
    fn open_standing_stream(&self) {}

    /// Ends the session or the process.
    async fn close(&self);
}

/// Which generation of the protocol a request is written for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum RequestStyle {
    /// It belongs to a session that `initialize` starts.
    #[default]
    InSession,
    /// It says by itself all that a handshake would have said.
    Stateless,
    /// It is stateless, and the server may not know that protocol. A refusal therefore says
    /// nothing about our credentials.
    Probe,
}

/// A request, a notification or a response on its way to the server.
#[derive(Default)]
pub(super) struct OutgoingMessage {
    pub text: String,
    /// Only a request has an id.
    pub id: Option<u64>,
    /// A response has the empty method.
    pub method: &'static str,
    pub style: RequestStyle,
    /// The headers that repeat parts of a stateless request.
    pub routing_headers: Vec<(String, String)>,
    /// Takes what arrives on the request's own stream.
    pub listener: Option<Arc<dyn Listener>>,
}

impl OutgoingMessage {
    pub(super) fn notification(method: &'static str, params: &impl Serialize) -> Self {
        Self {
            text: mcp::notification(method, params),
            method,
            ..Self::default()
        }
    }
}
