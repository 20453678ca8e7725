//! The `openclaw-mcp` command: parses the arguments, asks core, and prints the answer.

mod commands;
mod hints;
mod login_callback;
mod output;
mod running;
mod signals;
mod terminal;
mod tool_output;
mod web;

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser};
use clap_complete::{ArgValueCompleter, CompleteEnv};
use openclaw_mcp_adapters::Options;
use openclaw_mcp_core::{Error, ErrorKind, OpenClawMcp, Result};

use crate::commands::{Command, completions};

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
    CompleteEnv::with_factory(completing)
        .var(completions::VARIABLE)
        .complete();
    let arguments = arguments();
    let wants_json = arguments
        .iter()
        .take_while(|argument| *argument != "--")
        .any(|argument| argument == "--json");
    match Cli::try_parse_from(arguments) {
        Ok(cli) => with_registry(async |mcp| cli.command.run(mcp).await)
            .and_then(|code| output::check_stdout().map(|()| code))
            .unwrap_or_else(|error| output::report_failure(&error, wants_json)),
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

/// The command line in which every argument that names a saved server completes.
fn completing() -> clap::Command {
    Cli::command().mut_subcommands(|command| {
        let names_new_server = command.get_name() == "add";
        command.mut_args(|arg| match arg.get_id().as_str() {
            "name" | "servers" if !names_new_server => {
                arg.add(ArgValueCompleter::new(completions::server_names))
            }
            _ => arg,
        })
    })
}

/// Runs work with the registry, on this thread alone.
fn with_registry<T>(work: impl AsyncFnOnce(OpenClawMcp) -> Result<T>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let runtime = runtime
        .map_err(|cause| Error::new(ErrorKind::Unavailable, format!("Cannot start: {cause}.")))?;
    let outcome = runtime.block_on(Box::pin(async { work(open_registry()?).await }));
    runtime.block_on(signals::settle());
    // A pending read of stdin would otherwise keep the process alive. Tasks are dropped, which ends their children.
    runtime.shutdown_background();
    outcome
}

fn open_registry() -> Result<OpenClawMcp> {
    let mut ports = openclaw_mcp_adapters::ports(Options::default())?;
    ports.hints = Arc::new(hints::CommandLineHints);
    Ok(OpenClawMcp::new(ports))
}
