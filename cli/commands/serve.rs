use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::{Args, ValueEnum};
use openclaw_mcp_core::{OpenClawMcp, Result};

use super::flags::{GatewayFlags, required_items};
use crate::mcp_server::bridge::{BridgeService, announce_changes};
use crate::mcp_server::{Audience, Listening};
use crate::output;

/// Offer a Gateway's conversations to MCP clients
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp serve
  openclaw-mcp serve --url wss://gateway.example:18789 --token-file ~/.openclaw/gateway.token
  openclaw-mcp serve --read-only --channels telegram --http 18830")]
pub struct Serve {
    /// Push messages into Claude Code and relay its permission prompts. Unless off, the protocol stays at 2025-11-25
    #[arg(
        long,
        value_name = "MODE",
        value_enum,
        ignore_case = true,
        default_value = "auto"
    )]
    claude_channel_mode: ChannelMode,
    /// Serve only these channels: names or * patterns, separated by commas
    #[arg(long, value_name = "CSV")]
    channels: Vec<String>,
    /// Serve only these conversations: session keys or * patterns, separated by commas
    #[arg(long, value_name = "CSV")]
    conversations: Vec<String>,
    /// Also say on stderr when the Gateway is connected
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    gateway: GatewayFlags,
    #[command(flatten)]
    listening: Listening,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ChannelMode {
    Auto,
    On,
    Off,
}

impl Serve {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let mut options = self.gateway.options(mcp)?;
        (options.channels, options.conversations) = (
            required_items("--channels", &self.channels)?,
            required_items("--conversations", &self.conversations)?,
        );
        let is_read_only = options.read_only;
        let (bridge, audience) = (mcp.bridge(options).await?, Arc::new(Audience::default()));
        let has_claude_channel = self.claude_channel_mode != ChannelMode::Off;
        let service = BridgeService {
            bridge: bridge.clone(),
            is_read_only,
            has_claude_channel,
            is_shared: self.listening.http.is_some(),
        };
        let (link, verbose, clients, was_down) = (
            bridge.clone(),
            self.verbose,
            audience.clone(),
            AtomicBool::new(false),
        );
        let report = move |change: Result<String>| {
            if was_down.swap(change.is_err(), Ordering::Relaxed) && change.is_ok() {
                clients.every_resource_updated();
            }
            match change {
                Err(error) => output::warn(&error.with_advice()),
                Ok(news) if verbose => output::remark(output::plain(&news)),
                Ok(_) => {}
            }
        };

        tokio::spawn(async move { link.run(report).await });
        tokio::spawn(announce_changes(bridge.clone(), audience.clone()));
        let outcome = self.listening.serve(mcp, Arc::new(service), audience).await;
        bridge.close();
        outcome.map(|()| ExitCode::SUCCESS)
    }
}
