//! What we offer as an MCP server, whatever carries it.
//!
//! A [`Service`](service::Service) is what is offered: `proxy/` or `bridge/`. A session keeps the
//! protocol's own rules for one client. `transport/` fits sessions to a pair of streams and to
//! streamable HTTP, and leaves the reading, writing and spawning to the adapters.

mod bridge;
mod budget;
mod client;
mod outbox;
mod pages;
mod proxy;
mod questions;
mod requests;
mod server;
mod service;
mod session;
mod stateless;
mod subscribers;
pub mod transport;

pub use bridge::BridgeServerOptions;
pub use proxy::ProxyOptions;
pub use server::{CallRecord, McpServer, ServerObserver};

#[cfg(test)]
mod tests;
