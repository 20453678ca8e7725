//! The connection to an OpenClaw Gateway.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::GatewayEvent;
use crate::{RawJson, Result, Secret};

/// Where a Gateway is, and what to ask of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GatewayEndpoint {
    /// Its `ws://` or `wss://` URL.
    pub url: Secret,
    /// Its shared token.
    pub token: Option<Secret>,
    /// Its shared password.
    pub password: Option<Secret>,
    /// The SHA-256 of its certificate, which then replaces the checks of issuer and name.
    pub pinned_certificate: Option<[u8; 32]>,
    /// The scopes to ask for.
    pub scopes: Vec<&'static str>,
    /// Headers to send with the WebSocket upgrade, for a proxy in front of the Gateway.
    pub headers: Vec<(String, Secret)>,
}

/// A Gateway's error.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Refusal {
    /// Its broad class, such as `UNAVAILABLE`.
    pub code: String,
    /// The Gateway's own words.
    pub message: String,
    /// Facts for a program to branch on, such as a more exact `code`.
    pub details: Value,
    /// Whether the same request may succeed later.
    pub retryable: bool,
    /// How long to wait before the request is repeated, in milliseconds.
    pub retry_after_ms: Option<u64>,
}

/// What a Gateway said when it accepted the connection.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hello {
    /// The Gateway's release of OpenClaw.
    pub version: String,
    /// An id that changes when the Gateway restarts.
    pub boot_id: String,
    /// The Gateway's clock at the handshake, in milliseconds since 1970.
    pub time_ms: u64,
    /// The methods that it offers.
    pub methods: Vec<String>,
    /// The scopes that it granted.
    pub scopes: Vec<String>,
}

/// A Gateway after the handshake. Dropping it closes it.
#[async_trait]
pub trait GatewayConnection: Send + Sync {
    /// What the Gateway said when it accepted this connection.
    fn hello(&self) -> &Hello;

    /// Sends a request once. Fails with `Unavailable` if the connection ends before the answer.
    async fn request(&self, method: &str, params: &Value) -> Result<Result<RawJson, Refusal>>;

    /// The next event, in order, or why the connection has ended.
    async fn next_event(&self) -> Result<GatewayEvent>;
}

/// Dials Gateways, as one device that keeps its identity.
#[async_trait]
pub trait GatewayTransport: Send + Sync {
    /// Connects and does the handshake. Fails with `Unavailable` if nothing answers there.
    async fn connect(
        &self,
        to: &GatewayEndpoint,
    ) -> Result<Result<Box<dyn GatewayConnection>, Refusal>>;
}
