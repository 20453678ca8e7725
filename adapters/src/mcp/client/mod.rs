//! Connections to MCP servers: stdio, streamable HTTP and legacy SSE.

#[cfg(feature = "http")]
mod channel;
mod connection;
mod handshake;
mod link;
#[cfg(feature = "http")]
mod sse;
#[cfg(feature = "stdio")]
mod stdio;
#[cfg(feature = "http")]
mod streamable;

use async_trait::async_trait;
use openclaw_mcp_core::Result;
use openclaw_mcp_core::ports::{Endpoint, Introduction, McpConnection, McpTransport};
#[cfg(not(all(feature = "stdio", feature = "http")))]
use openclaw_mcp_core::{Error, ErrorKind};

pub(crate) struct Transports {
    #[cfg(feature = "http")]
    pub http: std::sync::Arc<crate::http::HttpClients>,
}

#[async_trait]
impl McpTransport for Transports {
    async fn connect(
        &self,
        to: &Endpoint,
        introduction: Introduction,
    ) -> Result<Box<dyn McpConnection>> {
        let client = match to {
            #[cfg(feature = "stdio")]
            Endpoint::Stdio(process) => stdio::connect(process, introduction).await?,
            #[cfg(feature = "http")]
            Endpoint::Http(endpoint) => {
                channel::connect(&self.http, endpoint, introduction).await?
            }
            #[cfg(not(all(feature = "stdio", feature = "http")))]
            _ => {
                return Err(Error::new(
                    ErrorKind::Unsupported,
                    "This build has no support for that server's transport.",
                ));
            }
        };
        Ok(Box::new(client))
    }
}
