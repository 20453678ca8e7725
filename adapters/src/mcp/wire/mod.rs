//! JSON-RPC for both ends of MCP, with payloads kept raw.
//!
//! rmcp's client and server put every message through typed structs, which drop unknown fields and fail a whole list
//! for one odd tool, and they do not keep notifications in order. So its versions, codes and header names are used
//! here, and its message loop is not.

#[cfg(feature = "http")]
pub mod events;
mod exchange;
pub mod headers;
pub mod lines;
mod message;

pub use exchange::{Exchange, Expected};
pub use message::{Message, notification, request, response};
use openclaw_mcp_core::{Error, ErrorKind};
pub use rmcp::model::{ErrorCode, ProtocolVersion};
use serde_json::{Value, json};

/// The largest message, in either direction.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// The keys of `_meta` with which the stateless protocol replaces the handshake.
#[expect(missing_docs, reason = "each is the key of that name")]
pub mod meta {
    pub const PROTOCOL_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
    pub const CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";
    pub const CLIENT_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
    pub const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";
    pub const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";
    pub const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
}

/// This program, as it names itself to a peer.
pub fn implementation() -> Value {
    json!({"name": "openclaw-mcp", "version": env!("CARGO_PKG_VERSION")})
}

/// The protocol version of that name, if it is one that we speak.
pub fn known_version(name: &str) -> Option<&'static ProtocolVersion> {
    ProtocolVersion::KNOWN_VERSIONS
        .iter()
        .find(|known| known.as_str() == name)
}

/// The error for a peer past [`MAX_MESSAGE_BYTES`].
pub fn too_large() -> Error {
    Error::new(
        ErrorKind::LimitExceeded,
        format!(
            "It sent a message past the limit of {} MiB.",
            MAX_MESSAGE_BYTES >> 20
        ),
    )
}

/// The error for a peer that is gone.
pub fn unavailable(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unavailable, message)
}
