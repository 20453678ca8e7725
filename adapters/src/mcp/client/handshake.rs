//! Finds the protocol version that a server speaks.
//!
//! Over streamable HTTP the stateless `server/discover` comes first, as the specification asks. Elsewhere `initialize`
//! does, since many stdio servers ignore or die of any other first message, and only a refusal leads to discovery.

use std::time::Duration;

use openclaw_mcp_core::ports::{Greeting, Request};
use openclaw_mcp_core::text::excerpt;
use openclaw_mcp_core::{Error, ErrorKind, RawObject, Result};
use serde_json::{Value, json};

use super::connection::Peer;
use super::link::Outgoing;
use crate::mcp::wire::{self, ErrorCode, ProtocolVersion, meta};

/// How long an older server may leave `server/discover` unanswered.
const DISCOVERY_PATIENCE: Duration = Duration::from_secs(3);

pub(super) async fn greet(peer: &Peer) -> Result<Greeting> {
    if peer.wire.is_streamable() {
        match tokio::time::timeout(DISCOVERY_PATIENCE, discover(peer)).await {
            Ok(Ok(Some(greeting))) => return Ok(greeting),
            Ok(Err(refusal)) if refusal.kind() == ErrorKind::Unauthorized => return Err(refusal),
            _ => {}
        }
    }
    match initialize(peer).await {
        Err(refusal)
            if refusal.kind() == ErrorKind::Protocol && peer.inbox.version.get().is_none() =>
        {
            tokio::time::timeout(DISCOVERY_PATIENCE, discover(peer))
                .await
                .ok()
                .and_then(Result::ok)
                .flatten()
                .ok_or(refusal)
        }
        outcome => outcome,
    }
}

/// `None` if the server does not speak the stateless protocol.
async fn discover(peer: &Peer) -> Result<Option<Greeting>> {
    let latest = &ProtocolVersion::LATEST;
    let offers_latest = |versions: &Value| {
        versions
            .as_array()
            .is_some_and(|all| all.contains(&latest.as_str().into()))
    };
    let ask = || peer.request(Request::new("server/discover", RawObject::default()), true);
    let mut reply = ask().await?;
    if let Err(refusal) = &reply
        && refusal.code == ErrorCode::UNSUPPORTED_PROTOCOL_VERSION.0
        && refusal
            .data
            .as_ref()
            .is_some_and(|data| offers_latest(&data.to_value()["supported"]))
    {
        reply = ask().await?;
    }
    let result = reply
        .ok()
        .map(|result| result.to_value())
        .filter(|result| offers_latest(&result["supportedVersions"]));
    Ok(result
        .zip(wire::known_version(latest.as_str()))
        .map(|(result, version)| settle(peer, version, &result)))
}

async fn initialize(peer: &Peer) -> Result<Greeting> {
    let broken = |message: String| Error::new(ErrorKind::Protocol, message);
    let params = json!({"protocolVersion": ProtocolVersion::LATEST_WITH_INITIALIZE, "capabilities": peer.capabilities, "clientInfo": wire::implementation()});
    let reply = peer
        .request(Request::new("initialize", RawObject::of(&params)), false)
        .await?;
    let result = reply
        .map_err(|refusal| broken(format!("It refused the handshake: {}", refusal.message)))?
        .to_value();
    let named = result["protocolVersion"].as_str().unwrap_or_default();
    // A server that has answered `initialize` keeps a session, whatever version it names.
    let spoken = wire::known_version(named).and_then(|known| {
        if known.has_initialize() {
            Some(known)
        } else {
            wire::known_version(ProtocolVersion::LATEST_WITH_INITIALIZE.as_str())
        }
    });
    let version = spoken.ok_or_else(|| {
        broken(format!(
            "It speaks the protocol version \"{}\", which is unknown.",
            excerpt(named, 40)
        ))
    })?;
    let greeting = settle(peer, version, &result);
    let method = "notifications/initialized";
    match peer
        .wire
        .send(Outgoing {
            text: wire::notification(method, &json!({})),
            method,
            ..Outgoing::default()
        })
        .await
    {
        Err(failure) if failure.kind() != ErrorKind::Protocol => Err(failure),
        _ => Ok(greeting),
    }
}

fn settle(peer: &Peer, version: &'static ProtocolVersion, result: &Value) -> Greeting {
    peer.inbox.version.get_or_init(|| version);
    Greeting {
        protocol_version: version.as_str().into(),
        capabilities: result["capabilities"].clone(),
        server_info: result["_meta"]
            .get(meta::SERVER_INFO)
            .unwrap_or(&result["serverInfo"])
            .clone(),
        instructions: result["instructions"].as_str().map(Into::into),
        mirrors_arguments: peer.wire.is_streamable() && !version.has_initialize(),
    }
}
