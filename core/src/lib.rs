//! Every rule of openclaw-mcp, free of I/O.
//!
//! [`OpenClawMcp`] is the one handle that callers hold. It reaches the world through the traits in [`ports`];
//! the crate `openclaw-mcp-adapters` implements them for real files, processes and sockets.

mod config;
mod definition;
mod error;
mod handle;
pub mod ports;
mod registry;
mod secret;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
pub mod text;

pub use definition::{ApprovalMode, CodexSettings, REDACTED, ServerDefinition, ToolFilter, Transport};
pub use error::{ConfigIssue, Error, ErrorKind, Result};
pub use handle::OpenClawMcp;
pub use registry::{ListedServer, Listing, Secrets};
pub use secret::Secret;

/// A JSON object that keeps the order of its keys.
pub type JsonObject = serde_json::Map<String, serde_json::Value>;
