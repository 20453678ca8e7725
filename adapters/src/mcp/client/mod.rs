//! Connections to MCP servers: stdio, streamable HTTP and legacy SSE.

mod connection;
mod dispatcher;
mod error_text;
mod handshake;
#[cfg(feature = "http")]
mod http;
mod malformed;
mod requests;
mod session;
#[cfg(feature = "stdio")]
mod stdio;
mod transport;

use async_trait::async_trait;
use openclaw_mcp_core::Result;
use openclaw_mcp_core::ports::{Endpoint, Introduction, McpConnection, McpTransport};
#[cfg(feature = "stdio")]
use openclaw_mcp_core::ports::{Sandbox, StdioEndpoint};
#[cfg(not(all(feature = "stdio", feature = "http")))]
use openclaw_mcp_core::{Error, ErrorKind};

/// Connects over whichever transport an endpoint needs.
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
        let deadline = handshake::deadline(&introduction);
        let connection = match to {
            #[cfg(feature = "stdio")]
            Endpoint::Stdio(process) => {
                stdio::connect(process, None, &introduction, deadline).await?
            }
            #[cfg(feature = "http")]
            Endpoint::Http(endpoint) => {
                http::connect(&self.http, endpoint, &introduction, deadline).await?
            }
            #[cfg(not(all(feature = "stdio", feature = "http")))]
            _ => {
                return Err(Error::new(
                    ErrorKind::Unsupported,
                    "This build has no support for that server's transport.",
                ));
            }
        };
        Ok(Box::new(connection))
    }

    #[cfg(feature = "stdio")]
    fn check_sandbox(&self) -> Result<()> {
        crate::system::sandbox::check()
    }

    #[cfg(feature = "stdio")]
    async fn connect_sandboxed(
        &self,
        process: &StdioEndpoint,
        sandbox: &Sandbox,
        introduction: Introduction,
    ) -> Result<Box<dyn McpConnection>> {
        let deadline = handshake::deadline(&introduction);
        let connection = stdio::connect(process, Some(sandbox), &introduction, deadline).await?;
        Ok(Box::new(connection))
    }
}
