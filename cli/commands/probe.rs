//! `probe` connects to servers and reports what they offer.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{Diagnostic, OpenClawMcp, ProbeReport, ProbedServer, Result};

use crate::output::{self, BAD, COMMAND, FAINT, GOOD, PLAIN, STRONG, counted};
use crate::terminal;

/// How `estimated_tokens` comes about.
pub const ESTIMATE_METHOD: &str =
    "That is the bytes of their names, descriptions and input schemas, divided by 4.";

/// Connect to servers and report what they offer
#[derive(Args)]
#[command(after_help = "Examples:\n  openclaw-mcp probe\n  openclaw-mcp probe memory --json")]
pub struct Probe {
    /// The server; all enabled ones if left out
    name: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Probe {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let name = self.name.as_deref();
        let activity = format!("Starting {}", name.unwrap_or("the servers"));
        let report = terminal::waiting(&activity, mcp.probe(name)).await?;
        if self.json {
            output::json(&report);
            for server in &report.servers {
                print_warnings(server);
            }
        } else if report.servers.is_empty() && report.diagnostics.is_empty() {
            output::line("No MCP server is enabled.");
            output::suggest("See what is saved:", "openclaw-mcp list");
        } else {
            let detail = match name {
                Some(_) => Detail::Tools,
                None => Detail::Counts,
            };
            print(&report, detail);
            print_token_estimates(&report);
        }
        Ok(output::exit_code(report.diagnostics.is_empty()))
    }
}

/// How much is printed about each server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// One line with the number of its tools.
    Counts,
    /// That line, and a table of its tools.
    Tools,
}

pub fn print(report: &ProbeReport, detail: Detail) {
    for server in &report.servers {
        let summary = output::styled(GOOD, &summary(server));
        output::line(format_args!("{}: {summary}", styled_name(&server.name)));
        if detail == Detail::Tools && !server.tool_summaries.is_empty() {
            print_tools(server);
        }
        print_warnings(server);
    }
    for failure in &report.diagnostics {
        print_failure(failure);
    }
}

fn print_token_estimates(report: &ProbeReport) {
    let mut estimates = Vec::new();
    for server in &report.servers {
        if let Some(tokens) = server.estimated_tokens {
            estimates.push(format!("{} about {tokens}", output::plain(&server.name)));
        }
    }
    if !estimates.is_empty() {
        let estimates = estimates.join(", ");
        let text = format!("Tokens for the tools: {estimates}. {ESTIMATE_METHOD}");
        output::line(output::styled(FAINT, &text));
    }
}

fn styled_name(name: &str) -> String {
    output::styled(STRONG, &output::plain(name))
}

/// For example "3 tools, 1 left out, prompts".
fn summary(server: &ProbedServer) -> String {
    let mut parts = vec![counted(server.tools as usize, "tool")];
    if let Some(count) = server.filtered_tools {
        parts.push(format!("{count} left out"));
    }
    if server.resources.is_some() {
        parts.push("resources".into());
    }
    if server.prompts.is_some() {
        parts.push("prompts".into());
    }
    parts.join(", ")
}

fn print_tools(server: &ProbedServer) {
    // The empty first column indents the table.
    let rows = server.tool_summaries.iter().map(|tool| {
        [
            (PLAIN, String::new()),
            (COMMAND, tool.name.clone()),
            (PLAIN, tool.summary.clone()),
        ]
    });
    output::line(output::table(["", "TOOL", "DESCRIPTION"], rows));
}

fn print_failure(failure: &Diagnostic) {
    let name = styled_name(&failure.server_name);
    output::line(format_args!("{name}: {}", output::styled(BAD, "failed")));
    output::line(output::indented(&failure.message, PLAIN, 2));
    if let Some(hint) = &failure.hint {
        output::line(output::indented(hint, COMMAND, 2));
    }
}

fn print_warnings(server: &ProbedServer) {
    for warning in &server.warnings {
        output::warn(&format!("{}: {warning}", server.name));
    }
}
