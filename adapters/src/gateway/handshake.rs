//! Answers the Gateway's challenge with a signed `connect` request.

use std::time::Duration;

use openclaw_mcp_core::ports::{GatewayConnection, GatewayEndpoint, Hello, Refusal};
use openclaw_mcp_core::{Error, ErrorKind, JsonObject, Result, Secret};
use serde::Deserialize;
use serde_json::{Value, json};

use super::connection::{DEFAULT_TICK_INTERVAL, Socket};
use super::identity::Identity;
use crate::system::platform;

const PROTOCOL_VERSION: u32 = 4;
/// The Gateway takes only its own client ids and modes, so the product's name goes in
/// `displayName`.
const CLIENT_ID: &str = "cli";
const CLIENT_MODE: &str = "cli";
const ROLE: &str = "operator";

/// The payload of `connect.challenge`.
#[derive(Deserialize)]
struct Challenge {
    nonce: Option<String>,
    /// The Gateway's clock, in milliseconds since 1970.
    ts: Option<u64>,
}

/// The result of `connect`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct HelloOk {
    server: ServerInfo,
    features: Features,
    auth: Granted,
    policy: Policy,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct ServerInfo {
    version: String,
    boot_id: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Features {
    methods: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Granted {
    scopes: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Policy {
    tick_interval_ms: Option<u64>,
}

/// What a Gateway said when it accepted the connection.
pub(super) struct Accepted {
    pub hello: Hello,
    /// How often the Gateway sends a sign of life.
    pub tick_interval: Duration,
}

pub(super) async fn perform(
    socket: &Socket,
    to: &GatewayEndpoint,
    identity: &Identity,
) -> Result<Result<Accepted, Refusal>> {
    let challenge = await_challenge(socket).await?;
    let params = connect_params(to, identity, &challenge);
    let answer: HelloOk = match socket.request("connect", &params).await? {
        Ok(result) => result.parse().ok_or_else(not_understood)?,
        Err(refusal) => return Ok(Err(refusal)),
    };
    let hello = Hello {
        version: answer.server.version,
        boot_id: answer.server.boot_id,
        time_ms: challenge.ts.unwrap_or(0),
        methods: answer.features.methods,
        scopes: answer.auth.scopes,
    };
    let tick_interval = match answer.policy.tick_interval_ms {
        Some(milliseconds) => Duration::from_millis(milliseconds),
        None => DEFAULT_TICK_INTERVAL,
    };
    Ok(Ok(Accepted {
        hello,
        tick_interval,
    }))
}

async fn await_challenge(socket: &Socket) -> Result<Challenge> {
    loop {
        let event = socket.next_event().await?;
        if event.name() == "connect.challenge" {
            return event.payload().parse().ok_or_else(not_understood);
        }
    }
}

fn not_understood() -> Error {
    let message = "Its handshake is not that of an OpenClaw Gateway.";
    Error::new(ErrorKind::Protocol, message)
}

fn connect_params(to: &GatewayEndpoint, identity: &Identity, challenge: &Challenge) -> Value {
    let (platform, device_family) = platform::gateway_names();
    let nonce = challenge.nonce.as_deref().unwrap_or_default();
    let signed_at = challenge.ts.unwrap_or(0);
    // A password is never signed.
    let signed_fields = [
        "v3",
        &identity.id(),
        CLIENT_ID,
        CLIENT_MODE,
        ROLE,
        &to.scopes.join(","),
        &signed_at.to_string(),
        to.token.as_ref().map_or("", Secret::expose),
        nonce,
        platform,
        &device_family.to_ascii_lowercase(),
    ];
    let mut auth = JsonObject::new();
    if let Some(token) = &to.token {
        auth.insert("token".into(), token.expose().into());
    }
    if let Some(password) = &to.password {
        auth.insert("password".into(), password.expose().into());
    }
    json!({
        "minProtocol": PROTOCOL_VERSION,
        "maxProtocol": PROTOCOL_VERSION,
        "role": ROLE,
        "caps": ["approvals"],
        "scopes": to.scopes,
        "auth": auth,
        "client": {
            "id": CLIENT_ID,
            "mode": CLIENT_MODE,
            "displayName": "openclaw-mcp",
            "version": env!("CARGO_PKG_VERSION"),
            "platform": platform,
            "deviceFamily": device_family,
        },
        "device": {
            "id": identity.id(),
            "publicKey": identity.public_key(),
            "signature": identity.sign(&signed_fields.join("|")),
            "signedAt": signed_at,
            "nonce": nonce,
        },
    })
}
