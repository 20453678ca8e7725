//! The MCP server that a caller holds, and what it reports to its host.

use std::sync::Arc;

use serde::Serialize;

use super::service::Service;
use super::subscribers::Subscribers;
use crate::Runtime;
use crate::base::sync::Guarded;
use crate::mcp::SDK_MAX_MESSAGE_BYTES;
use crate::ports::{Listener, Ports};

/// Hears what a running [`McpServer`] has to tell its operator. No method may block.
pub trait ServerObserver: Send + Sync {
    /// Something went wrong that no client is told of. The text holds no secret.
    fn warning(&self, text: &str);

    /// A bridge has reached its Gateway. The text says which.
    fn gateway_connected(&self, _text: &str) {}

    /// A tool call through a proxy has ended. It needs [`crate::ProxyOptions::record_calls`].
    fn tool_called(&self, _record: CallRecord) {}
}

/// One finished tool call, without its arguments or its result.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CallRecord {
    /// When the call began, in RFC 3339.
    pub time: String,
    /// The client's name.
    pub client: String,
    /// The server, unless the tool is unknown.
    pub server: Option<String>,
    /// The server's own name for the tool.
    pub tool: String,
    /// How long the call took.
    pub duration_ms: u64,
    /// `ok`, `tool-error`, `input-required`, `error`, `timeout` or `cancelled`.
    pub outcome: &'static str,
}

/// What a server's service and its sessions share.
pub(super) struct ServerContext {
    pub ports: Arc<Ports>,
    pub observer: Arc<dyn ServerObserver>,
    /// Whether several clients may use the server.
    pub is_shared: bool,
    /// No client is sent a message that is larger than this, with its line end.
    pub max_message_bytes: usize,
    pub subscribers: Subscribers,
    /// Reaches the client of a server that is not shared, outside any of its requests.
    pub sole_client: Guarded<Option<Arc<dyn Listener>>>,
}

impl ServerContext {
    /// The context of a server for one client.
    pub fn new(ports: Arc<Ports>, observer: Arc<dyn ServerObserver>) -> Self {
        Self {
            ports,
            observer,
            is_shared: false,
            max_message_bytes: SDK_MAX_MESSAGE_BYTES,
            subscribers: Subscribers::default(),
            sole_client: Guarded::default(),
        }
    }
}

/// The proxy or the bridge as an MCP server. Clones share it.
///
/// Make one with [`crate::OpenClawMcp::proxy_server`] or [`crate::OpenClawMcp::bridge_server`],
/// and drive [`Self::run`]. The crate `openclaw-mcp-adapters` hosts it on a pair of streams or on
/// HTTP.
#[derive(Clone)]
pub struct McpServer {
    pub(super) service: Arc<dyn Service>,
    pub(super) context: Arc<ServerContext>,
}

impl McpServer {
    /// Does the server's background work until [`Self::close`]. Drive it once, beside the clients.
    pub fn run(&self) -> impl Future<Output = ()> + Send + use<> {
        let service = self.service.clone();
        async move { service.run().await }
    }

    /// Stops a proxy's servers, or ends a bridge's link to its Gateway.
    pub async fn close(&self) {
        self.service.close().await;
    }

    /// The runtime behind a proxy, which can reload or restart its servers. A bridge has none.
    pub fn runtime(&self) -> Option<&Runtime> {
        self.service.runtime()
    }
}
