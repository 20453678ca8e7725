//! Finds the protocol version that a server speaks.
//!
//! Over streamable HTTP the stateless `server/discover` comes first, as the specification asks.
//! Elsewhere `initialize` comes first, because many stdio servers ignore any other first message
//! or die of it. There, only a refusal leads to discovery.

use std::pin::pin;
use std::time::Duration;

use openclaw_mcp_core::internal::mcp::{self, ProtocolVersion, meta, method};
use openclaw_mcp_core::ports::{Greeting, Introduction, Request, RpcError};
use openclaw_mcp_core::{Error, ErrorKind, RawJson, RawObject, Result};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use super::requests::{RequestSender, STATELESS_VERSION};
use super::transport::{OutgoingMessage, RequestStyle};

/// How long `server/discover` runs alone. Some older servers never answer it.
const DISCOVERY_HEAD_START: Duration = Duration::from_secs(3);

/// The result with which a server accepted us.
enum Acceptance {
    Discovered(RawObject),
    Initialized(RawObject),
}

/// When to stop waiting for a second attempt, and report why the first one failed.
///
/// It is a little before core's own timeout, whose error could not give that reason.
pub(super) fn deadline(introduction: &Introduction) -> Instant {
    let limit = introduction.connection_timeout;
    Instant::now() + (limit - limit / 20)
}

/// Agrees on a version with the server, and records it in the dispatcher.
pub(super) async fn perform(sender: &RequestSender, deadline: Instant) -> Result<Greeting> {
    let acceptance = if sender.is_streamable_http() {
        discover_first(sender, deadline).await?
    } else {
        or_discover(initialize(sender).await, sender, deadline).await?
    };
    match acceptance {
        Acceptance::Discovered(result) => Ok(adopt(sender, STATELESS_VERSION, &result)),
        Acceptance::Initialized(result) => {
            let greeting = adopt(sender, session_version(&result)?, &result);
            confirm_initialized(sender).await?;
            Ok(greeting)
        }
    }
}

async fn discover_first(sender: &RequestSender, deadline: Instant) -> Result<Acceptance> {
    let head_start = DISCOVERY_HEAD_START.min((deadline - Instant::now()) / 3);
    let mut discovery = pin!(discover(sender, RequestStyle::Probe));
    let mut initialization = pin!(initialize(sender));
    let discovered = match timeout(head_start, &mut discovery).await {
        Ok(discovered) => discovered,
        Err(_) => tokio::select! {
            discovered = &mut discovery => discovered,
            initialized = &mut initialization => {
                return match initialized {
                    Err(refusal) if !is_about_credentials(&refusal) => {
                        after_refusal(refusal, discovery, deadline).await
                    }
                    outcome => outcome,
                };
            }
        },
    };
    match discovered {
        Ok(Some(acceptance)) => return Ok(acceptance),
        // A probe fails in this way only if there is no token to send.
        Err(failure) if failure.kind() == ErrorKind::Unauthorized => return Err(failure),
        _ => tracing::debug!("server/discover found no stateless server"),
    }
    or_discover(initialization.await, sender, deadline).await
}

/// A server that refuses `initialize` may speak only the stateless protocol.
async fn or_discover(
    initialized: Result<Acceptance>,
    sender: &RequestSender,
    deadline: Instant,
) -> Result<Acceptance> {
    match initialized {
        Err(refusal) if refusal.kind() == ErrorKind::Protocol => {
            let discovery = discover(sender, RequestStyle::Stateless);
            after_refusal(refusal, discovery, deadline).await
        }
        outcome => outcome,
    }
}

/// Waits for discovery. Unless that succeeds or says more, the refusal of `initialize` stands.
async fn after_refusal(
    refusal: Error,
    discovery: impl Future<Output = Result<Option<Acceptance>>>,
    deadline: Instant,
) -> Result<Acceptance> {
    match timeout_at(deadline, discovery).await {
        Ok(Ok(Some(acceptance))) => Ok(acceptance),
        Ok(Err(failure)) if is_about_credentials(&failure) => Err(Error::new(
            failure.kind(),
            format!(
                "{} To server/discover: {}",
                refusal.message(),
                failure.message()
            ),
        )
        .with_hint(failure.hint().unwrap_or("Check its credentials."))),
        _ => Err(refusal),
    }
}

fn is_about_credentials(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Unauthorized | ErrorKind::Forbidden)
}

/// Gives `None` if the server does not speak the stateless protocol.
async fn discover(sender: &RequestSender, style: RequestStyle) -> Result<Option<Acceptance>> {
    let request = || Request::new(method::DISCOVER, RawObject::default());
    let mut reply = sender.request(request(), style).await?;
    if reply.as_ref().is_err_and(asks_for_latest_version) {
        reply = sender.request(request(), style).await?;
    }
    match reply.ok().and_then(|result| result.parse::<RawObject>()) {
        Some(result) if lists_latest_version(&result, "supportedVersions") => {
            Ok(Some(Acceptance::Discovered(result)))
        }
        _ => Ok(None),
    }
}

fn asks_for_latest_version(refusal: &RpcError) -> bool {
    let data = refusal.data.as_ref().and_then(RawJson::parse::<RawObject>);
    refusal.code == RpcError::UNSUPPORTED_VERSION
        && data.is_some_and(|data| lists_latest_version(&data, "supported"))
}

fn lists_latest_version(object: &RawObject, key: &str) -> bool {
    let latest = Value::from(STATELESS_VERSION.name());
    object
        .get::<Vec<Value>>(key)
        .is_some_and(|versions| versions.contains(&latest))
}

async fn initialize(sender: &RequestSender) -> Result<Acceptance> {
    let params = RawObject::default()
        .with("protocolVersion", &ProtocolVersion::LATEST_WITH_SESSIONS)
        .with("capabilities", &sender.capabilities)
        .with("clientInfo", &mcp::implementation());
    let request = Request::new(method::INITIALIZE, params);
    match sender.request(request, RequestStyle::InSession).await? {
        Ok(result) => result.parse().map(Acceptance::Initialized).ok_or_else(|| {
            let message = "Its answer to initialize is not an object.";
            Error::new(ErrorKind::Protocol, message)
        }),
        Err(refusal) => {
            let message = format!("It refused the handshake: {}", refusal.message);
            Err(Error::new(ErrorKind::Protocol, message))
        }
    }
}

/// A server that has answered `initialize` keeps a session, even if it names a stateless version.
fn session_version(result: &RawObject) -> Result<ProtocolVersion> {
    let Some(name) = result.get::<String>("protocolVersion") else {
        let message = "Its answer to initialize names no protocol version.";
        return Err(Error::new(ErrorKind::Protocol, message));
    };
    let Some(version) = ProtocolVersion::named(&name) else {
        let message = format!("It speaks the protocol version \"{name}\", which is unknown.");
        return Err(Error::new(ErrorKind::Protocol, message));
    };
    Ok(version.min(ProtocolVersion::LATEST_WITH_SESSIONS))
}

async fn confirm_initialized(sender: &RequestSender) -> Result<()> {
    let message = OutgoingMessage::notification(method::INITIALIZED, &json!({}));
    sender.dispatcher.note_one_way_message();
    match sender.transport.send(message).await {
        Err(failure) if failure.kind() == ErrorKind::Protocol => {
            tracing::debug!("the server refuses notifications/initialized");
            Ok(())
        }
        outcome => outcome,
    }
}

/// Fixes the connection's version, and reads what the server said about itself.
fn adopt(sender: &RequestSender, version: ProtocolVersion, result: &RawObject) -> Greeting {
    sender.dispatcher.version.get_or_init(|| version);
    let server_info = result
        .get::<RawObject>("_meta")
        .and_then(|fields| fields.get::<RawJson>(meta::SERVER_INFO))
        .or_else(|| result.get("serverInfo"));
    let value_or_null = |field: Option<RawJson>| field.map_or(Value::Null, |raw| raw.to_value());
    Greeting {
        protocol_version: version.name().into(),
        capabilities: value_or_null(result.get("capabilities")),
        server_info: value_or_null(server_info),
        instructions: result.get("instructions"),
        mirrors_arguments: sender.is_streamable_http() && !version.has_sessions(),
    }
}
