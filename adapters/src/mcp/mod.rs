//! MCP on real streams and sockets.

#[cfg(any(feature = "stdio", feature = "http"))]
pub(crate) mod client;
#[cfg(feature = "server")]
pub(crate) mod server;
pub mod wire;
