//! Keeps proxies from serving each other in a circle.
//!
//! A proxy tells each of its servers which registries a request has come through. If that server
//! is a proxy of one of them, it refuses the connection.

use std::path::Path;

use indexmap::IndexSet;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Proxy, ServedClient};
use crate::base::sync::Guarded;
use crate::config::Config;
use crate::mcp::RpcError;

/// The experimental capability by which proxies recognize each other.
const PROXY_CAPABILITY: &str = "openclaw-mcp/proxy";
const FINGERPRINT_BYTES: usize = 8;
const MAX_REMEMBERED_REGISTRIES: usize = 64;

/// What a proxy declares under that capability.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Declared {
    /// The fingerprint of its own registry.
    registry: Option<String>,
    /// Those of the proxies that are its clients, directly or through others.
    via: Vec<String>,
}

/// Where a proxy stands among other proxies.
pub(super) struct ProxyChain {
    /// The config's location after symbolic links, which is the same however it was named.
    real_location: String,
    clients_registries: Guarded<IndexSet<String>>,
}

impl ProxyChain {
    pub(super) async fn new(config: &Config) -> Self {
        let mut real_location = config.snapshot.location.clone();
        if Path::new(&real_location).is_absolute()
            && let Ok(Some(path)) = config.ports.host.real_path(Path::new(&real_location)).await
        {
            real_location = path.display().to_string();
        }
        Self {
            real_location,
            clients_registries: Guarded::default(),
        }
    }
}

impl Proxy {
    /// The value of the client capability `experimental`.
    pub(super) fn declared_registries(&self) -> Value {
        let mut declared = json!({"registry": self.registry_fingerprint()});
        let via = self.chain.clients_registries.lock();
        if !via.is_empty() {
            declared["via"] = via.iter().cloned().collect();
        }
        json!({PROXY_CAPABILITY: declared})
    }

    /// Tells one state of one registry from any other, even at the same path on another machine.
    fn registry_fingerprint(&self) -> String {
        let config = self.runtime.config();
        let location = &self.chain.real_location;
        let digest = Sha256::digest(format!("{location}\0{}", config.snapshot.revision.0));
        hex::encode(&digest[..FINGERPRINT_BYTES])
    }

    /// Fails if the client is a proxy of this registry, or serves one.
    pub(super) async fn check_for_loop(&self, client: &ServedClient) -> Result<(), RpcError> {
        let registries = registries_of(client);
        if registries.is_empty() {
            return Ok(());
        }
        // The other end may have seen an edit that this one has not yet.
        if let Err(error) = self.runtime.follow_config().await {
            tracing::debug!(kind = ?error.kind(), "could not reload the config");
        }
        if registries.contains(&self.registry_fingerprint()) {
            return Err(RpcError::new(
                RpcError::INVALID_PARAMS,
                "This entry leads back to the proxy itself, or to one that it serves, so it is left out.",
            ));
        }
        self.remember_registries(registries);
        self.declare_registry();
        Ok(())
    }

    fn remember_registries(&self, registries: Vec<String>) {
        let mut known = self.chain.clients_registries.lock();
        known.extend(registries);
        let excess = known.len().saturating_sub(MAX_REMEMBERED_REGISTRIES);
        known.drain(..excess);
    }
}

/// The fingerprints that a client declares. There are none unless it is one of our proxies.
fn registries_of(client: &ServedClient) -> Vec<String> {
    let experimental = client
        .capabilities
        .get("experimental")
        .unwrap_or(&Value::Null);
    let declared = Declared::deserialize(&experimental[PROXY_CAPABILITY]).unwrap_or_default();
    let registries = declared.via.into_iter().chain(declared.registry);
    registries
        .filter(|text| text.len() == 2 * FINGERPRINT_BYTES)
        .collect()
}
