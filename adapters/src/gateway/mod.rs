//! The WebSocket to a Gateway: dialling, the signed handshake, and frames.

mod connection;
mod dial;
mod identity;

use std::path::PathBuf;

use async_trait::async_trait;
use openclaw_mcp_core::ports::{
    GatewayConnection, GatewayEndpoint, GatewayTransport, Hello, Host, Refusal,
};
use openclaw_mcp_core::{Result, Secret};
use serde_json::{Value, json};

use self::connection::Socket;
use self::identity::Identity;
use crate::system::{blocking, platform};
use crate::tls::TrustedRoots;

const PROTOCOL: u32 = 4;
const DEFAULT_TICK_MS: u64 = 30_000;

pub(crate) struct WebSocketGateway {
    key_path: PathBuf,
    roots: TrustedRoots,
}

impl WebSocketGateway {
    pub(crate) fn new(host: &dyn Host) -> Self {
        Self {
            key_path: host.locations().state_dir.join("openclaw-mcp/device.json"),
            roots: TrustedRoots::of(host),
        }
    }
}

#[async_trait]
impl GatewayTransport for WebSocketGateway {
    async fn connect(
        &self,
        to: &GatewayEndpoint,
    ) -> Result<Result<Box<dyn GatewayConnection>, Refusal>> {
        // The Gateway allows little time for the handshake, so the key is loaded first.
        let path = self.key_path.clone();
        let identity = blocking(move || Identity::load_or_create(&path)).await?;
        let mut socket = Socket::over(dial::dial(to, &self.roots).await?);
        let challenge = loop {
            let event = socket.next_event().await?;
            if event.name() == "connect.challenge" {
                break event.payload().to_value();
            }
        };
        let hello = match socket
            .request("connect", &connect_params(to, &identity, &challenge))
            .await?
        {
            Ok(hello) => hello.to_value(),
            Err(refusal) => return Ok(Err(refusal)),
        };
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let texts = |value: &Value| value.as_array().into_iter().flatten().map(text).collect();
        let greeting = Hello {
            version: text(&hello["server"]["version"]),
            boot_id: text(&hello["server"]["bootId"]),
            time_ms: challenge["ts"].as_u64().unwrap_or(0),
            methods: texts(&hello["features"]["methods"]),
            scopes: texts(&hello["auth"]["scopes"]),
        };
        socket.accept(
            greeting,
            hello["policy"]["tickIntervalMs"]
                .as_u64()
                .unwrap_or(DEFAULT_TICK_MS),
        );
        Ok(Ok(Box::new(socket)))
    }
}

/// The Gateway takes only its own client ids, so the product's name goes in `displayName`.
fn connect_params(to: &GatewayEndpoint, identity: &Identity, challenge: &Value) -> Value {
    let (platform, family) = platform::gateway_names();
    let (token, nonce, time) = (
        to.token.as_ref().map_or("", Secret::expose),
        challenge["nonce"].as_str().unwrap_or_default(),
        &challenge["ts"],
    );
    let signed = format!(
        "v3|{}|cli|cli|operator|{}|{time}|{token}|{nonce}|{platform}|{}",
        identity.id(),
        to.scopes.join(","),
        family.to_ascii_lowercase()
    );
    let secrets = [("token", &to.token), ("password", &to.password)].into_iter();
    json!({
        "minProtocol": PROTOCOL,
        "maxProtocol": PROTOCOL,
        "role": "operator",
        "caps": ["approvals"],
        "scopes": to.scopes,
        "auth": secrets.filter_map(|(kind, secret)| Some((kind, secret.as_ref()?.expose()))).collect::<Value>(),
        "client": {"id": "cli", "mode": "cli", "displayName": "openclaw-mcp", "version": env!("CARGO_PKG_VERSION"), "platform": platform, "deviceFamily": family},
        "device": {"id": identity.id(), "publicKey": identity.public_key(), "signature": identity.sign(&signed), "signedAt": time, "nonce": nonce},
    })
}
