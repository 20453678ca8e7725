//! `sync` keeps other clients' configs in step with the registry.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{
    Client, OpenClawMcp, Result, SyncMode, SyncOptions, SyncOutcome, SyncedFile,
};

use super::export::warn_of_omissions;
use super::flags::{client_among, required_items};
use crate::output::{self, BAD, CAUTION, FAINT, GOOD, PLAIN, STRONG};
use crate::own_path::own_path;
use crate::terminal;

/// Make other clients' configs match the registry, and remember the choice
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp sync cursor codex --via-proxy
  openclaw-mcp sync claude-code --group work --project .
  openclaw-mcp sync
  openclaw-mcp sync cursor --remove")]
pub struct SyncClients {
    /// The clients. If left out, all that were synced before, each as it was chosen then
    #[arg(value_name = "CLIENT", value_parser = client_among(&Client::targets()), ignore_case = true)]
    clients: Vec<Client>,
    /// Only the servers of these groups, separated by commas
    #[arg(long, value_name = "GROUP")]
    group: Vec<String>,
    /// The agent that Codex runs as, for servers with codex.agents
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// One entry that runs `openclaw-mcp proxy`, which keeps logins, filters and guards whole
    #[arg(long)]
    via_proxy: bool,
    /// Write secrets out where the client has no references. Without it, such a server is left out
    #[arg(long)]
    reveal: bool,
    /// The client's file in this project. It gets no secret and no path of this machine
    #[arg(long, value_name = "DIR")]
    project: Option<String>,
    /// This file instead of the client's usual one
    #[arg(long, value_name = "FILE")]
    file: Option<String>,
    /// Take out the entries that sync wrote, and forget the choice
    #[arg(long)]
    remove: bool,
    /// Show a diff, with secrets masked, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Write nothing, and exit with 1 if a file does not match the registry
    #[arg(long, conflicts_with_all = ["dry_run", "remove"])]
    check: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl SyncClients {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let mut options = SyncOptions::default();
        options.clients = self.clients;
        options.groups = required_items("--group", &self.group)?;
        options.agent = self.agent;
        options.via_proxy = self.via_proxy;
        options.reveal = self.reveal;
        options.project = self.project;
        options.file = self.file;
        options.proxy_program = Some(own_path()?);
        options.remove = self.remove;
        if self.check {
            options.mode = SyncMode::Check;
        } else if self.dry_run {
            options.mode = SyncMode::DryRun;
        }
        let report = terminal::waiting("Syncing", mcp.sync(&options)).await?;
        if self.json {
            output::json(&report);
        } else if report.files.is_empty() {
            output::line("No client is kept in step.");
            output::suggest("Start with:", "openclaw-mcp sync CLIENT");
        } else {
            for file in &report.files {
                print_file(file, &options);
            }
        }
        let fails = |file: &SyncedFile| file.problem.is_some() || (self.check && file.has_drift());
        Ok(output::exit_code(!report.files.iter().any(fails)))
    }
}

fn print_file(file: &SyncedFile, options: &SyncOptions) {
    let client = output::styled(STRONG, &file.client.to_string());
    let path = output::styled(FAINT, &output::plain(&file.path));
    output::line(format_args!("{client} {path}"));
    if let Some(problem) = &file.problem {
        output::warn(&format!("{} was not synced. {problem}", file.client));
        return;
    }
    for (outcome, done, planned) in [
        (SyncOutcome::Added, "added:", "to add:"),
        (SyncOutcome::Updated, "updated:", "to update:"),
        (SyncOutcome::Removed, "removed:", "to remove:"),
    ] {
        if options.mode == SyncMode::Write {
            print_names(file, outcome, &output::styled(GOOD, done));
        } else {
            print_names(file, outcome, &output::styled(CAUTION, planned));
        }
    }
    print_names(file, SyncOutcome::KeptChanged, "kept, as you changed it:");
    print_names(
        file,
        SyncOutcome::KeptOwn,
        "kept, as sync did not write it:",
    );
    if !file.has_drift() {
        output::line(if options.remove {
            "  nothing to remove"
        } else {
            "  up to date"
        });
    }
    for line in file.diff.iter().flat_map(|diff| diff.lines()) {
        let style = match line.chars().next() {
            Some('+') => GOOD,
            Some('-') => BAD,
            _ => PLAIN,
        };
        output::line(output::styled(style, line));
    }

    for entry in file.entries.iter().filter(|entry| entry.conflicts) {
        output::warn(&format!(
            "\"{}\" has other settings in that file than in the registry. \
             To get the registry's, delete it there and sync again.",
            entry.name
        ));
    }
    for warning in &file.warnings {
        output::warn(warning);
    }
    warn_of_omissions(&file.omissions);
}

fn print_names(file: &SyncedFile, outcome: SyncOutcome, label: &str) {
    let entries = file.entries.iter().filter(|entry| entry.outcome == outcome);
    let names: Vec<&str> = entries.map(|entry| entry.name.as_str()).collect();
    if !names.is_empty() {
        output::line(format_args!(
            "  {label} {}",
            output::plain(&names.join(", "))
        ));
    }
}
