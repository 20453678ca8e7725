use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{
    Client, FoundConfig, ImportOptions, ImportOutcome, ImportReport, OpenClawMcp, Result,
};

use super::flags::{client_among, required_items};
use crate::output::{self, CAUTION, FAINT, GOOD, PLAIN, STRONG, counted};

/// Bring another client's servers into the registry
#[derive(Args)]
#[command(
    after_help = "Examples:\n  openclaw-mcp import\n  openclaw-mcp import cursor --dry-run\n  openclaw-mcp import vscode --file .vscode/mcp.json --only github"
)]
pub struct Import {
    /// The client. If left out, the ones on this machine are listed
    #[arg(value_parser = client_among(&Client::SOURCES), ignore_case = true)]
    client: Option<Client>,
    /// Read this file instead of the client's usual ones
    #[arg(long, value_name = "FILE", requires = "client")]
    file: Option<String>,
    /// Only these servers, separated by commas
    #[arg(long, value_name = "CSV", requires = "client")]
    only: Vec<String>,
    /// Replace a different server of the same name
    #[arg(long)]
    overwrite: bool,
    /// Say what would happen, and save nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Import {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let Some(client) = self.client else {
            let found = mcp.find_clients().await;
            if self.json {
                output::json(&found)
            } else {
                print_found(&found)
            }
            return Ok(ExitCode::SUCCESS);
        };
        let mut options = ImportOptions::default();
        (
            options.file,
            options.only,
            options.overwrite,
            options.dry_run,
        ) = (
            self.file,
            required_items("--only", &self.only)?,
            self.overwrite,
            self.dry_run,
        );
        let report = mcp.import(client, &options).await?;
        if self.json {
            output::json(&report)
        } else {
            print_report(&report, self.dry_run)
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn print_found(found: &[FoundConfig]) {
    let Some(first) = found.first() else {
        return output::line(
            "No other client's config was found. Name one with `openclaw-mcp import CLIENT --file FILE`.",
        );
    };
    for config in found {
        output::line(format_args!(
            "{} {}",
            output::styled(STRONG, &config.client.to_string()),
            output::styled(FAINT, &output::plain(&config.files.join(", ")))
        ));
        let servers = format!(
            "{} {}",
            counted(config.servers.len(), "server")
                + if config.servers.is_empty() { "" } else { ":" },
            output::plain(&config.servers.join(", "))
        );
        output::line(config.problem.as_ref().map_or_else(
            || output::indented(servers.trim_end(), PLAIN, 2),
            |problem| output::indented(problem, CAUTION, 2),
        ));
    }
    output::suggest(
        "Try:",
        &format!("openclaw-mcp import {} --dry-run", first.client),
    );
}

fn print_report(report: &ImportReport, is_dry_run: bool) {
    if report.servers.is_empty() {
        return output::line(format_args!(
            "There are no MCP servers in {}.",
            output::plain(&report.files.join(" or "))
        ));
    }
    let mut saved = 0;
    for server in &report.servers {
        let (style, outcome) = match server.outcome {
            ImportOutcome::Added => (GOOD, "added"),
            ImportOutcome::Replaced => (GOOD, "replaced"),
            ImportOutcome::Unchanged => (FAINT, "unchanged"),
            _ => (CAUTION, "skipped"),
        };
        saved += usize::from(style == GOOD);
        output::line(format_args!(
            "{}: {}",
            output::styled(STRONG, &output::plain(&server.name)),
            output::styled(style, outcome)
        ));
        server
            .notes
            .iter()
            .for_each(|note| output::line(output::indented(note, PLAIN, 2)));
    }
    output::line(format_args!(
        "{} {} in {}.",
        if is_dry_run { "Would save" } else { "Saved" },
        counted(saved, "server"),
        output::plain(&report.path)
    ));
}
