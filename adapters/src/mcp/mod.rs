//! MCP on real streams and sockets.

#[cfg(any(feature = "stdio", feature = "http"))]
pub(crate) mod client;
pub mod wire;
