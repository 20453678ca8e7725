//! `serve` offers a Gateway's conversations as an MCP server.

use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use openclaw_mcp_core::{BridgeServerOptions, OpenClawMcp, Result, ServerObserver};

use super::flags::{GatewayFlags, required_items};
use super::listening::Listening;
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
    /// Give compact results, unless a call asks for detail "full"
    #[arg(long)]
    compact: bool,
    /// Offer a tool that reaches further. Repeat it, or separate with commas
    #[arg(long, value_name = "WHAT", value_enum, value_delimiter = ',')]
    allow: Vec<Allowance>,
    /// Send Claude Code's permission prompts to this chat, such as telegram:1001
    #[arg(long, value_name = "CHANNEL:TO")]
    permission_chat: Option<String>,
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

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Allowance {
    /// conversation_start, which writes to any recipient
    NewChats,
    /// agent_ask, which has the Gateway's agent act with all its tools and commands
    Agent,
}

impl Serve {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let mut options = BridgeServerOptions::default();
        options.bridge = self.gateway.options(mcp)?;
        options.bridge.channels = required_items("--channels", &self.channels)?;
        options.bridge.conversations = required_items("--conversations", &self.conversations)?;
        options.bridge.allow_new_chats = self.allow.contains(&Allowance::NewChats);
        options.bridge.allow_agent = self.allow.contains(&Allowance::Agent);
        options.bridge.permission_chat = self.permission_chat;
        options.compact = self.compact;
        options.claude_channel = self.claude_channel_mode != ChannelMode::Off;
        options.is_shared = self.listening.is_shared();
        let printer = Printer {
            is_verbose: self.verbose,
        };
        let server = mcp.bridge_server(options, Arc::new(printer)).await?;
        self.listening.serve(mcp, &server).await?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Prints what becomes of the link to the Gateway.
struct Printer {
    is_verbose: bool,
}

impl ServerObserver for Printer {
    fn warning(&self, text: &str) {
        output::warn(text);
    }

    fn gateway_connected(&self, text: &str) {
        if self.is_verbose {
            output::remark(output::plain(text));
        }
    }
}
