//! Accepts a client, and decides what the servers are told about their client.

use std::sync::Arc;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Proxy, ServedClient};
use crate::JsonObject;
use crate::mcp::RpcError;

/// The experimental capability by which a proxy recognizes a connection that it made itself.
const PROXY_CAPABILITY: &str = "openclaw-mcp/proxy";
const RELAYED_CAPABILITIES: [&str; 4] = ["sampling", "elicitation", "roots", "extensions"];
/// The extensions that add no method, so that they work through the proxy as they are.
const CARRIED_EXTENSIONS: [&str; 1] = ["io.modelcontextprotocol/ui"];

impl Proxy {
    pub(super) fn declare_initial_capabilities(&self) {
        if self.options.is_shared {
            // Any client may come later, so servers are told that they may ask anything.
            self.declare("sampling", json!({}));
            self.declare("elicitation", json!({"form": {}, "url": {}}));
            self.declare("roots", json!({}));
        }
        self.declare_registry();
    }

    /// Sets a client capability for the connections that are opened from now on.
    fn declare(&self, capability: &str, settings: Value) {
        let mut capabilities = self.runtime.context().capabilities.lock();
        capabilities.insert(capability.into(), settings);
    }

    /// Tells servers which registry this proxy serves, in case one of them is this proxy again.
    pub(super) fn declare_registry(&self) {
        let registry = json!({"registry": self.registry_fingerprint()});
        self.declare("experimental", json!({PROXY_CAPABILITY: registry}));
    }

    /// Tells one state of one registry from any other.
    fn registry_fingerprint(&self) -> String {
        let config = self.runtime.config();
        let snapshot = &config.snapshot;
        let digest = Sha256::digest(format!("{}\0{}", snapshot.location, snapshot.revision.0));
        hex::encode(&digest[..8])
    }

    /// Takes a new client, unless it is a proxy of the same registry.
    pub(super) async fn accept_client(&self, client: &ServedClient) -> Result<(), RpcError> {
        if self.is_own_connection(client).await {
            return Err(RpcError::new(
                RpcError::INVALID_PARAMS,
                "This entry leads back to the proxy itself, so it is left out.",
            ));
        }
        if !self.options.is_shared {
            for (capability, settings) in without_unknown_extensions(&client.capabilities).iter() {
                if RELAYED_CAPABILITIES.contains(&capability.as_str()) {
                    self.declare(capability, settings.clone());
                }
            }
        }
        Ok(())
    }

    async fn is_own_connection(&self, client: &ServedClient) -> bool {
        let Some(fingerprint) = declared_registry(client) else {
            return false;
        };
        // The other end may have seen an edit that this one has not yet.
        if let Err(error) = self.runtime.follow_config().await {
            tracing::debug!(kind = ?error.kind(), "could not reload the config");
        }
        fingerprint == self.registry_fingerprint()
    }
}

/// The fingerprint of the registry that the client serves, if it is one of our proxies.
fn declared_registry(client: &ServedClient) -> Option<&str> {
    let experimental = client.capabilities.get("experimental")?;
    experimental
        .get(PROXY_CAPABILITY)?
        .get("registry")?
        .as_str()
}

/// A server must not be told of an extension whose requests the proxy would not pass on. Under
/// the tasks extension, for one, it could answer with a task whose result nobody can fetch.
pub(super) fn without_unknown_extensions(capabilities: &Arc<JsonObject>) -> Arc<JsonObject> {
    if !capabilities.contains_key("extensions") && !capabilities.contains_key("tasks") {
        return capabilities.clone();
    }
    let mut carried = JsonObject::clone(capabilities);
    carried.shift_remove("tasks");
    if let Some(Value::Object(extensions)) = carried.get_mut("extensions") {
        extensions.retain(|name, _| CARRIED_EXTENSIONS.contains(&name.as_str()));
    }
    Arc::new(carried)
}
