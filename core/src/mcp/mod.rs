//! The vocabulary of the Model Context Protocol, for both of its ends.

mod list_kind;
mod log_level;
mod message;
pub mod meta;
pub mod method;
mod reply;
mod version;

pub(crate) use list_kind::ListKind;
pub use log_level::LogLevel;
pub use message::{
    MAX_COMPOSED_BYTES, MAX_MESSAGE_BYTES, Message, SDK_MAX_MESSAGE_BYTES, notification, request,
    response,
};
pub use reply::{Reply, RpcError};
use serde_json::{Value, json};
pub use version::ProtocolVersion;

/// This program, as it names itself to a peer.
pub fn implementation() -> Value {
    json!({"name": "openclaw-mcp", "version": env!("CARGO_PKG_VERSION")})
}
