//! The flags that `serve` and `proxy` share, which choose between stdio and HTTP.

use std::path::PathBuf;

use clap::Args;
use openclaw_mcp_adapters::{HttpListener, HttpOptions, serve_stdio};
use openclaw_mcp_core::{McpServer, OpenClawMcp, Result, Secret};

use super::secret_in;
use crate::output;
use crate::signals::until_stopped;

/// The flags that choose between stdio and HTTP.
#[derive(Args)]
#[command(next_help_heading = "HTTP")]
pub struct Listening {
    /// Serve several clients over streamable HTTP instead of one on stdio. A port alone means loopback
    #[arg(long, value_name = "ADDR")]
    http: Option<String>,
    /// A file that holds the bearer token. Without it, one is generated and shown
    #[arg(long, value_name = "FILE", requires = "http")]
    http_token_file: Option<PathBuf>,
    /// A host name under which clients reach this server, besides localhost and IP addresses
    #[arg(long, value_name = "NAME", requires = "http")]
    http_allow_host: Vec<String>,
}

impl Listening {
    /// Whether several clients will use the server.
    pub fn is_shared(&self) -> bool {
        self.http.is_some()
    }

    /// Runs the server until its client leaves or the process is told to end, and then closes it.
    pub async fn serve(&self, mcp: &OpenClawMcp, server: &McpServer) -> Result<()> {
        crate::stderr::stop_blocking();
        tokio::spawn(server.run());
        let serving = async {
            match &self.http {
                Some(address) => self.bind(mcp, address).await?.serve(server).await,
                None => serve_stdio(server).await,
            }
        };
        let outcome = until_stopped(serving).await;
        server.close().await;
        outcome
    }

    /// Takes the port, and says how clients get in.
    async fn bind(&self, mcp: &OpenClawMcp, address: &str) -> Result<HttpListener> {
        let mut options = HttpOptions::new(address);
        options.allowed_hosts = self.http_allow_host.clone();
        if let Some(file) = &self.http_token_file {
            options.token = Some(Secret::new(secret_in(mcp, file)?));
        }
        let listener = HttpListener::bind(options).await?;

        let address = listener.address();
        if !address.ip().is_loopback() {
            output::warn(&format!(
                "{address} can be reached from other machines, without TLS. \
                 Put it behind a TLS proxy or a private network."
            ));
        }
        output::remark(format_args!("Serving MCP at {}", listener.url()));
        if self.http_token_file.is_none() {
            let token = listener.token().expose();
            output::remark(format_args!(
                "Clients must send this header:\nAuthorization: Bearer {token}"
            ));
        }
        Ok(listener)
    }
}
