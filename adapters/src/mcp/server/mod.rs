//! Hosts the proxy or the bridge for MCP clients, on a pair of streams or on HTTP.

mod call_log;
mod connection;
pub mod guard;
mod http;
mod streams;

pub use call_log::CallLog;
#[cfg(feature = "daemon")]
pub(crate) use connection::ClientConnection;
pub use http::{HttpListener, HttpOptions};
pub use streams::{serve_stdio, serve_streams};
