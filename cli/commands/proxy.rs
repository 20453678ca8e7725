//! `proxy` offers the saved servers as one MCP server.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use openclaw_mcp_adapters::CallLog;
use openclaw_mcp_core::{CallRecord, OpenClawMcp, ProxyOptions, Result, ServerObserver};
use tokio_util::task::AbortOnDropHandle;

use super::flags::required_items;
use super::listening::Listening;
use crate::output;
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
    /// Only the servers in this group. It adds to --servers, and can be repeated
    #[arg(long, value_name = "GROUP")]
    group: Vec<String>,
    /// Keep the tools' own names instead of server__tool. For a single server
    #[arg(long)]
    no_prefix: bool,
    /// Offer three tools that search, describe and call all others
    #[arg(long)]
    on_demand: bool,
    /// Shorten tool names to this many characters, to leave room for a prefix that the client adds
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(16..))]
    max_name_length: Option<u32>,
    /// Fail a call alone if its result is larger than this, for a client that would disconnect
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u8).range(1..=16))]
    max_message_size: Option<u8>,
    /// Append a JSON line for each tool call, without arguments or results
    #[arg(long, value_name = "FILE")]
    log_calls: Option<PathBuf>,
    /// How long a list waits for a server that is starting. A later one joins with a notice
    #[arg(
        long,
        value_name = "SECONDS",
        default_value = "5",
        value_parser = clap::value_parser!(u32).range(1..=600)
    )]
    wait: u32,
    #[command(flatten)]
    listening: Listening,
    #[command(flatten)]
    pub daemon: super::DaemonUse,
}

impl Proxy {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        // The selection of servers can already give warnings.
        crate::stderr::stop_blocking();
        let call_log = match &self.log_calls {
            Some(path) => Some(CallLog::open(path, output::warn).await?),
            None => None,
        };
        let mut options = ProxyOptions::default();
        options.servers = required_items("--servers", &self.servers)?;
        options.groups = required_items("--group", &self.group)?;
        options.no_prefix = self.no_prefix;
        options.on_demand = self.on_demand;
        options.max_name_length = self.max_name_length;
        options.max_message_bytes = self.max_message_size.map(|mib| usize::from(mib) << 20);
        options.wait_ms = self.wait * 1000;
        options.is_shared = self.listening.is_shared();
        options.record_calls = call_log.is_some();
        let printer = Arc::new(Printer { call_log });
        let server = mcp.proxy_server(options, printer.clone()).await?;

        let _reloads = server.runtime().cloned().map(|runtime| {
            let presence = Presence::announce(mcp);
            let reloads = async move { Presence::serve(presence, &runtime).await };
            AbortOnDropHandle::<()>::new(tokio::spawn(reloads))
        });
        let outcome = self.listening.serve(mcp, &server).await;
        mcp.flush_records().await;
        if let Some(call_log) = &printer.call_log {
            call_log.flush().await;
        }
        outcome?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Prints the proxy's warnings, and logs its calls.
struct Printer {
    call_log: Option<CallLog>,
}

impl ServerObserver for Printer {
    fn warning(&self, text: &str) {
        output::warn(text);
    }

    fn tool_called(&self, record: CallRecord) {
        if let Some(call_log) = &self.call_log {
            call_log.append(record);
        }
    }
}
