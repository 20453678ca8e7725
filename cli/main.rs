//! The `openclaw-mcp` command: parses the arguments, asks core, and prints the answer.

mod commands;
mod global_flags;
mod help;
mod hints;
mod login_callback;
mod logs;
mod output;
mod own_path;
mod running;
mod signals;
mod stderr;
mod terminal;
mod tool_output;
mod web;

use std::ffi::{OsStr, OsString};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser};
use clap_complete::{ArgValueCompleter, CompleteEnv};
use openclaw_mcp_adapters::Options;
use openclaw_mcp_core::{Error, ErrorKind, OpenClawMcp, Result};

use crate::commands::{Command, DaemonUse, completions};
use crate::output::Format;

/// One registry of MCP servers for all your clients, shared with OpenClaw.
#[derive(Parser)]
#[command(name = "openclaw-mcp", version, after_help = EXAMPLES, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  openclaw-mcp add memory -- npx -y @modelcontextprotocol/server-memory
  openclaw-mcp status
  openclaw-mcp serve";

fn main() -> ExitCode {
    openclaw_mcp_adapters::process::return_large_buffers();
    let quoting = completions::Quoting::of_asking_shell();
    CompleteEnv::with_factory(move || command_line_with_completers(quoting))
        .var(completions::VARIABLE)
        .complete();
    let arguments = arguments();
    global_flags::choose_colour(&arguments);
    let format = failure_format(&arguments);
    let code = match parse(arguments) {
        Ok((cli, matches)) => match run(cli, &matches) {
            Ok(code) => code,
            Err(error) => output::report_failure(&error, format),
        },
        Err(usage) => output::report_usage(&usage, format),
    };
    stderr::flush();
    code
}

fn parse(arguments: Vec<OsString>) -> Result<(Cli, ArgMatches), clap::Error> {
    let matches = command_line().try_get_matches_from(arguments)?;
    Ok((Cli::from_arg_matches(&matches)?, matches))
}

fn run(cli: Cli, matches: &ArgMatches) -> Result<ExitCode> {
    let options = global_flags::options(matches)?.warn_with(output::warn);
    let log_writer = logs::start(matches)?;
    let command = matches.subcommand_name();
    tracing::debug!(version = env!("CARGO_PKG_VERSION"), command, "started");
    let daemon = cli.command.daemon_use();
    let outcome = with_registry(options.clone(), daemon, async |mcp| {
        cli.command.run(mcp, options).await
    });
    if let Some(log_writer) = log_writer {
        log_writer.finish();
    }
    let code = outcome?;
    output::check_stdout()?;
    Ok(code)
}

/// Every command. The flags of one are built only when the parser reaches it.
fn command_line() -> clap::Command {
    // Each command takes the global flags, but only the program's own help lists them.
    let program = Cli::command()
        .args(global_flags::all())
        .mut_subcommands(|command| command.args(global_flags::all().map(|flag| flag.hide(true))));
    help::grouped_by_job(program)
}

/// Like [`command_line`], with the flags and descriptions of every command.
fn whole_command_line() -> clap::Command {
    let mut program = command_line();
    program.build();
    program
}

/// Like [`whole_command_line`], and every argument that names a saved server completes.
fn command_line_with_completers(quoting: completions::Quoting) -> clap::Command {
    let server_names = move |typed: &OsStr| completions::server_names(typed, quoting);
    let group_names = move |typed: &OsStr| completions::group_names(typed, quoting);
    whole_command_line().mut_subcommands(|command| {
        let names_new_server = command.get_name() == "add";
        command.mut_args(|arg| match arg.get_id().as_str() {
            "name" | "servers" if !names_new_server => {
                arg.add(ArgValueCompleter::new(server_names))
            }
            "group" | "ungroup" => arg.add(ArgValueCompleter::new(group_names)),
            _ => arg,
        })
    })
}

/// The arguments without `mcp` before the command.
///
/// So a config that ran `openclaw mcp serve` has to change only the name of the program.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    let command_index = global_flags::command_index(&arguments);
    if arguments
        .get(command_index)
        .is_some_and(|word| word == "mcp")
    {
        arguments.remove(command_index);
    }
    if arguments.len() == 1 {
        arguments.push("--help".into());
    }
    arguments
}

/// Looks for `--json` without the parser, because a usage error has to honour it too.
fn failure_format(arguments: &[OsString]) -> Format {
    let mut flags = arguments.iter().take_while(|argument| *argument != "--");
    if flags.any(|flag| flag == "--json") {
        Format::Json
    } else {
        Format::Text
    }
}

/// Runs work with the registry, on this thread alone.
fn with_registry<T>(
    options: Options,
    daemon: Option<DaemonUse>,
    work: impl AsyncFnOnce(OpenClawMcp) -> Result<T>,
) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|cause| Error::new(ErrorKind::Unavailable, format!("Cannot start: {cause}.")))?;
    let outcome = runtime.block_on(Box::pin(async {
        work(open_registry(options, daemon)?).await
    }));
    runtime.block_on(signals::settle());
    // A pending read of stdin would keep the process alive if we waited for it.
    // The tasks are dropped, which ends the servers that they started.
    runtime.shutdown_background();
    outcome
}

fn open_registry(options: Options, daemon: Option<DaemonUse>) -> Result<OpenClawMcp> {
    let mut ports = openclaw_mcp_adapters::ports(options)?;
    ports.hints = Arc::new(hints::CommandLineHints);
    if let Some(daemon) = daemon {
        daemon.apply_to(&mut ports);
    }
    Ok(OpenClawMcp::new(ports))
}
