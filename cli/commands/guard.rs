//! `guard`: shows or sets a server's guards, and reviews what differs from its pin.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{GuardChange, GuardReport, OpenClawMcp, PinChange, Result};
use serde_json::json;

use super::flags::required_items;
use crate::hints::command_for;
use crate::output::{self, BAD, FAINT, GOOD, STRONG};
use crate::terminal;

/// Ask before a server's tools run, notice when they change, or confine the server
#[derive(Args)]
#[command(
    after_help = "Flags add to the guards that the server has. Without any, they are shown.

Examples:
  openclaw-mcp guard files --ask 'delete_*,move_file' --ask-in-chat
  openclaw-mcp guard files --pin
  openclaw-mcp guard files --sandbox --allow-write ~/notes --no-network
  openclaw-mcp guard files --off"
)]
pub struct Guard {
    /// The server
    name: String,
    #[command(flatten)]
    change: ChangeFlags,
    /// Connect, and show how the server differs from its pin
    #[arg(long, conflicts_with_all = ["ChangeFlags", "accept"])]
    diff: bool,
    /// Connect, and pin what the server offers now
    #[arg(long, conflicts_with = "ChangeFlags")]
    accept: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
struct ChangeFlags {
    /// Hold calls of these tools until a person decides: names or * patterns, separated by commas
    #[arg(long, value_name = "CSV")]
    ask: Vec<String>,
    /// Hold calls of every tool that is not annotated as read-only or as non-destructive
    #[arg(long)]
    ask_destructive: bool,
    /// Also ask in the owner's chat, through the Gateway
    #[arg(long)]
    ask_in_chat: bool,
    /// Connect and record the tools. One that is new or changed later is blocked
    #[arg(long)]
    pin: bool,
    /// Confine the server's process to the system's files and a private home
    #[arg(long)]
    sandbox: bool,
    /// In the sandbox, also let it read this file or folder
    #[arg(long, value_name = "PATH")]
    allow_read: Vec<String>,
    /// In the sandbox, also let it read and write this file or folder
    #[arg(long, value_name = "PATH")]
    allow_write: Vec<String>,
    /// In the sandbox, close the network
    #[arg(long)]
    no_network: bool,
    /// Remove all guards, except those that other flags give
    #[arg(long)]
    off: bool,
}

impl ChangeFlags {
    fn into_change(self) -> Result<GuardChange> {
        let mut change = GuardChange::default();
        change.clear = self.off;
        change.ask = required_items("--ask", &self.ask)?;
        change.ask_destructive = self.ask_destructive;
        change.ask_in_chat = self.ask_in_chat;
        change.pin = self.pin;
        change.sandbox = self.sandbox;
        change.allow_read = self.allow_read;
        change.allow_write = self.allow_write;
        change.no_network = self.no_network;
        Ok(change)
    }
}

impl Guard {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        if self.diff || self.accept {
            return self.review(mcp).await;
        }
        let change = self.change.into_change()?;
        let report = if change == GuardChange::default() {
            mcp.guards(&self.name).await?
        } else {
            terminal::waiting(&self.name, mcp.change_guards(&self.name, &change)).await?
        };
        if self.json {
            output::json(&report);
        } else {
            print_guards(&report);
            output::warn_of(&[], &report.warnings);
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn review(&self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let changes = if self.accept {
            terminal::waiting(&self.name, mcp.accept_pin_changes(&self.name)).await?
        } else {
            terminal::waiting(&self.name, mcp.pin_changes(&self.name)).await?
        };
        if self.json {
            output::json(&json!({"changes": changes}));
            return Ok(ExitCode::SUCCESS);
        }
        for change in &changes {
            print_change(change);
        }
        if changes.is_empty() {
            let name = output::plain(&self.name);
            output::line(format_args!("\"{name}\" offers what was pinned."));
        } else if self.accept {
            let count = output::counted(changes.len(), "change");
            output::line(format_args!(
                "{} {count}.",
                output::styled(GOOD, "Accepted")
            ));
        } else {
            let command = command_for("guard", &self.name, "--accept");
            output::suggest("If you trust this:", &command);
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn print_guards(report: &GuardReport) {
    let name = output::plain(&report.name);
    let guards = &report.guards;
    if guards.is_empty() {
        output::line(format_args!("\"{name}\" has no guards."));
        return;
    }
    output::line(format_args!("The guards of \"{name}\":"));
    if !guards.ask.is_empty() {
        print_guard("ask", &format!("before {}", guards.ask.join(", ")));
    }
    if guards.ask_destructive {
        print_guard("ask", "before every tool that may be destructive");
    }
    if guards.ask_in_chat {
        print_guard("ask", "in the owner's chat too");
    }
    if guards.pin.is_some() {
        match report.pinned_tools {
            Some(count) => print_guard("pin", &output::counted(count, "tool")),
            None => print_guard("pin", "without its record"),
        }
    }
    let Some(sandbox) = &guards.sandbox else {
        return;
    };
    if sandbox.no_network {
        print_guard("sandbox", "without network");
    } else {
        print_guard("sandbox", "with network");
    }
    for path in &sandbox.allow_read {
        print_guard("sandbox", &format!("may read {path}"));
    }
    for path in &sandbox.allow_write {
        print_guard("sandbox", &format!("may write {path}"));
    }
}

fn print_guard(kind: &str, detail: &str) {
    output::line(format_args!("  {kind:<8} {}", output::plain(detail)));
}

fn print_change(change: &PinChange) {
    output::line(output::styled(STRONG, &change.to_string()));
    for line in &change.diff {
        let style = match line.chars().next() {
            Some('+') => GOOD,
            Some('-') => BAD,
            _ => FAINT,
        };
        output::line(output::styled(style, line));
    }
    output::line("");
}
