//! The `openclaw-mcp` command: parses the arguments, asks core, and prints the answer.

mod commands;
mod login_callback;
mod mcp_server;
mod output;
mod running;
mod signals;
mod terminal;
mod tool_output;
mod web;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;
use openclaw_mcp_adapters::Options;
use openclaw_mcp_core::{Error, ErrorKind, Result};

use crate::commands::Command;

/// Keep OpenClaw's registry of MCP servers, and serve its conversations to any MCP client.
#[derive(Parser)]
#[command(name = "openclaw-mcp", version, after_help = EXAMPLES, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  openclaw-mcp add memory --command npx --arg -y --arg @modelcontextprotocol/server-memory
  openclaw-mcp status
  openclaw-mcp serve";

fn main() -> ExitCode {
    let arguments = arguments();
    let wants_json = arguments.iter().any(|argument| argument == "--json");
    match Cli::try_parse_from(arguments) {
        Ok(cli) => run(cli.command).unwrap_or_else(|error| output::report_failure(&error, wants_json)),
        Err(usage) => output::report_usage(&usage, wants_json),
    }
}

/// Without a leading `mcp`, so that what ran `openclaw mcp serve` changes only its command.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if arguments.get(1).is_some_and(|first| first == "mcp") {
        arguments.remove(1);
    }
    if arguments.len() == 1 {
        arguments.push("--help".into());
    }
    arguments
}

fn run(command: Command) -> Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|cause| Error::new(ErrorKind::Unavailable, format!("Cannot start: {cause}.")))?;
    let outcome = runtime.block_on(async { command.run(openclaw_mcp_adapters::open(Options::default())?).await });
    // A pending read of stdin would otherwise keep the process alive. Tasks are dropped, which ends their children.
    runtime.shutdown_background();
    outcome
}
