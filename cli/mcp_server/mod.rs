//! The MCP server behind `serve` and `proxy`: both protocol generations, on stdio or streamable HTTP.

mod audience;
mod backlog;
pub mod bridge;
mod http;
pub mod proxy;
mod session;
mod stateless;
mod stdio;

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
pub use audience::Audience;
use clap::Args;
use openclaw_mcp_core::ports::{Reply, RpcError};
use openclaw_mcp_core::proxy::Client;
use openclaw_mcp_core::{OpenClawMcp, RawObject, Result};
use serde_json::Value;
use session::Session;

use crate::signals::until_stopped;

/// Keeps a resource followed until it is dropped.
type Following = Box<dyn Any + Send + Sync>;

/// What is offered. The protocol's own housekeeping is done for it.
#[async_trait]
pub trait Service: Send + Sync {
    fn capabilities(&self) -> Value;

    /// Whether the stateless protocol may be used.
    fn allows_stateless(&self) -> bool {
        true
    }

    /// Takes a new client or refuses it. Gives the instructions for its model.
    async fn welcome(&self, client: &Client) -> Result<Option<String>, RpcError>;

    async fn handle(&self, client: &Client, method: &str, params: RawObject) -> Reply;

    async fn subscribe(&self, uri: &str) -> Result<Following, RpcError>;

    /// A notification of a client that has a session, `notifications/initialized` included.
    fn notified(&self, session: &Arc<Session>, method: &str, params: RawObject);
}

/// The flags that choose between stdio and HTTP.
#[derive(Args)]
#[command(next_help_heading = "HTTP")]
pub struct Listening {
    /// Serve several clients over streamable HTTP instead of one on stdio. A port alone means loopback
    #[arg(long, value_name = "ADDR")]
    pub http: Option<String>,
    /// A file that holds the bearer token. Without it, one is generated and shown
    #[arg(long, value_name = "FILE", requires = "http")]
    http_token_file: Option<PathBuf>,
    /// A host name under which clients reach this server, besides localhost and IP addresses
    #[arg(long, value_name = "NAME", requires = "http")]
    http_allow_host: Vec<String>,
}

impl Listening {
    /// Returns when the client leaves, or the process is told to end.
    pub async fn serve(
        &self,
        mcp: &OpenClawMcp,
        service: Arc<dyn Service>,
        audience: Arc<Audience>,
    ) -> Result<()> {
        let serving = async {
            match &self.http {
                Some(address) => http::serve(self, address, mcp, service, audience).await,
                None => stdio::serve(service, audience).await,
            }
        };
        until_stopped(serving).await
    }
}
