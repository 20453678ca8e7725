//! How JSON-RPC messages travel, for both ends of MCP: as lines, as events, and with headers.
//!
//! rmcp's client and server put every message through typed structs. Those drop unknown fields,
//! fail a whole list for one odd tool, and do not keep notifications in order. So its header names
//! are used here, and its message loop is not.

#[cfg(feature = "http")]
pub mod events;
mod exchange;
pub mod headers;
pub mod lines;

#[cfg(any(feature = "stdio", feature = "http"))]
pub(crate) use exchange::parse_id;
pub use exchange::{Exchange, Expected};
pub use openclaw_mcp_core::internal::mcp::{MAX_MESSAGE_BYTES, Message, response};
use openclaw_mcp_core::{Error, ErrorKind};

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
