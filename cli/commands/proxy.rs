use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use openclaw_mcp_adapters::system::files;
use openclaw_mcp_core::proxy::ProxyOptions;
use openclaw_mcp_core::{OpenClawMcp, Result};

use super::flags::required_items;
use crate::mcp_server::proxy::{ProxyFront, ProxyService};
use crate::mcp_server::{Audience, Listening};
use crate::running::Presence;

/// Offer all enabled servers as one MCP server, with their logins, filters and TLS settings
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp proxy
  openclaw-mcp proxy --servers docs --no-prefix
  openclaw-mcp proxy --on-demand --http 18840 --http-token-file token.txt")]
pub struct Proxy {
    /// Only these servers, separated by commas
    #[arg(long, value_name = "CSV")]
    servers: Vec<String>,
    /// Keep the tools' own names instead of server__tool. For a single server
    #[arg(long)]
    no_prefix: bool,
    /// Offer three tools that search, describe and call all others
    #[arg(long)]
    on_demand: bool,
    /// Append a JSON line for each tool call, without arguments or results
    #[arg(long, value_name = "FILE")]
    log_calls: Option<PathBuf>,
    /// How long a list waits for a server that is starting. A later one joins with a notice
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = clap::value_parser!(u32).range(1..=600))]
    wait: u32,
    #[command(flatten)]
    listening: Listening,
}

impl Proxy {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let audience = Arc::new(Audience::default());
        let front = ProxyFront {
            audience: audience.clone(),
            call_log: self.log_calls.as_deref().map(open_log).transpose()?,
        };
        let (servers, is_shared) = (
            required_items("--servers", &self.servers)?,
            self.listening.http.is_some(),
        );
        let options = ProxyOptions {
            servers,
            no_prefix: self.no_prefix,
            on_demand: self.on_demand,
            wait_ms: self.wait * 1000,
            is_shared,
        };
        let proxy = mcp.proxy(options, Arc::new(front)).await?;
        let (upkeep, presence) = (proxy.clone(), Presence::announce(mcp));
        tokio::spawn(async move {
            tokio::select! {
                biased;
                () = upkeep.run() => {}
                never = Presence::serve(presence, upkeep.runtime()) => never,
            }
        });
        let outcome = self
            .listening
            .serve(mcp, Arc::new(ProxyService(proxy.clone())), audience)
            .await;
        proxy.runtime().close().await;
        outcome.map(|()| ExitCode::SUCCESS)
    }
}

fn open_log(path: &Path) -> Result<File> {
    files::create_once(path, &[])
        .and_then(|()| File::options().append(true).open(path))
        .map_err(|cause| files::failure("write", path, &cause))
}
