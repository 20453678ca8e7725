//! What the proxy and the bridge must provide to be offered as an MCP server.

use std::any::Any;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::client::ServedClient;
use super::session::Session;
use crate::mcp::{Reply, RpcError};
use crate::{RawJson, RawObject, Runtime};

/// Keeps a subscription to a resource alive until it is dropped.
pub(super) type SubscriptionGuard = Box<dyn Any + Send + Sync>;

/// The tools, prompts and resources that a server offers. Sessions do the rest of the protocol.
#[async_trait]
pub(super) trait Service: Send + Sync {
    /// The `capabilities` that clients are told of.
    fn capabilities(&self) -> Value;

    /// Whether clients may use the stateless protocol.
    fn allows_stateless(&self) -> bool {
        true
    }

    /// Takes a new client or refuses it. A stateless client is new with each request.
    async fn accept_client(&self, _client: &ServedClient) -> Result<(), RpcError> {
        Ok(())
    }

    /// The instructions for a client's model, in the answer to `initialize` or `server/discover`.
    async fn instructions(&self, client: &ServedClient) -> Option<String>;

    /// Answers any request that a session does not answer itself.
    async fn handle(&self, client: &ServedClient, method: &str, params: RawObject) -> Reply;

    /// Starts to watch a resource for a client.
    async fn subscribe(
        &self,
        client: &ServedClient,
        uri: &str,
    ) -> Result<SubscriptionGuard, RpcError>;

    /// Takes a client's notification. `notifications/initialized` comes at most once a session.
    fn notified(&self, session: &Arc<Session>, method: &str, params: RawObject);

    /// Does the background work, until [`Self::close`].
    async fn run(&self);

    /// Lets go of every server or Gateway.
    async fn close(&self);

    /// The runtime whose servers are offered, if there is one.
    fn runtime(&self) -> Option<&Runtime> {
        None
    }
}

/// A tool result that tells the model what went wrong.
pub(super) fn tool_error(text: &str) -> RawJson {
    json!({"content": [{"type": "text", "text": text}], "isError": true}).into()
}
