use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{OpenClawMcp, ProbeReport, ProbedServer, Result};

use crate::output::{self, BAD, COMMAND, GOOD, PLAIN, STRONG, counted};
use crate::terminal;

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
        let activity = format!("Starting {}", self.name.as_deref().unwrap_or("the servers"));
        let report = terminal::waiting(&activity, mcp.probe(self.name.as_deref())).await?;
        if self.json {
            output::json(&report);
            report.servers.iter().for_each(warn_of);
        } else if report.servers.is_empty() && report.diagnostics.is_empty() {
            output::line("No MCP server is enabled.");
            output::suggest("See what is saved:", "openclaw-mcp list");
        } else {
            print(&report, self.name.is_some());
        }
        Ok(output::exit_code(report.diagnostics.is_empty()))
    }
}

pub fn print(report: &ProbeReport, with_tools: bool) {
    let name = |name: &str| output::styled(STRONG, &output::plain(name));
    for server in &report.servers {
        let extras = [
            server
                .filtered_tools
                .map(|count| format!("{count} left out")),
            server.resources.map(|_| "resources".into()),
            server.prompts.map(|_| "prompts".into()),
        ];
        let summary = [counted(server.tools as usize, "tool")]
            .into_iter()
            .chain(extras.into_iter().flatten())
            .collect::<Vec<_>>()
            .join(", ");
        output::line(format_args!(
            "{}: {}",
            name(&server.name),
            output::styled(GOOD, &summary)
        ));
        if with_tools && !server.tool_summaries.is_empty() {
            let rows = server.tool_summaries.iter().map(|tool| {
                [
                    (PLAIN, String::new()),
                    (COMMAND, tool.name.clone()),
                    (PLAIN, tool.summary.clone()),
                ]
            });
            output::line(output::table(["", "TOOL", "DESCRIPTION"], rows));
        }
        warn_of(server);
    }
    for failure in &report.diagnostics {
        output::line(format_args!(
            "{}: {}\n{}",
            name(&failure.server_name),
            output::styled(BAD, "failed"),
            output::indented(&failure.message, PLAIN, 2)
        ));
        failure
            .hint
            .as_ref()
            .inspect(|hint| output::line(output::indented(hint, COMMAND, 2)));
    }
}

fn warn_of(server: &ProbedServer) {
    server
        .warnings
        .iter()
        .for_each(|warning| output::warn(&format!("{}: {warning}", server.name)));
}
