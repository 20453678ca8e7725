//! `import` saves another client's servers.

use std::process::ExitCode;

use clap::{ArgGroup, Args};
use openclaw_mcp_core::{
    Client, FoundConfig, ImportOptions, ImportOutcome, ImportReport, OpenClawMcp, Result,
};

use super::flags::{client_among, required_items};
use crate::output::{self, CAUTION, FAINT, GOOD, PLAIN, STRONG, counted};

/// Bring another client's servers into the registry
#[derive(Args)]
#[command(group = ArgGroup::new("source").multiple(true))]
#[command(after_help = "Examples:
  openclaw-mcp import
  openclaw-mcp import cursor --dry-run
  openclaw-mcp import vscode --file .vscode/mcp.json --only github")]
pub struct Import {
    /// The client. If left out, it is told from --file, or the ones on this machine are listed
    #[arg(value_parser = client_among(&Client::sources()), ignore_case = true, group = "source")]
    client: Option<Client>,
    /// Read this file instead of the client's usual ones
    #[arg(long, value_name = "FILE", group = "source")]
    file: Option<String>,
    /// Only these servers, separated by commas
    #[arg(long, value_name = "CSV", requires = "source")]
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
        let mut client = self.client;
        if client.is_none()
            && let Some(file) = &self.file
        {
            let found = mcp.client_of_file(file).await?;
            output::remark(format_args!(
                "It is read as a config of {found}. Name the client if it is another's."
            ));
            client = Some(found);
        }
        let Some(client) = client else {
            let found = mcp.find_clients().await;
            if self.json {
                output::json(&found)
            } else {
                print_found(&found)
            }
            return Ok(ExitCode::SUCCESS);
        };
        let mut options = ImportOptions::default();
        options.file = self.file;
        options.only = required_items("--only", &self.only)?;
        options.overwrite = self.overwrite;
        options.dry_run = self.dry_run;
        let report = mcp.import(client, &options).await?;
        if self.json {
            output::json(&report)
        } else {
            print_report(&report, &options)
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn print_found(found: &[FoundConfig]) {
    if found.is_empty() {
        output::line(
            "No other client's config was found. \
             Name one with `openclaw-mcp import --file FILE`.",
        );
        return;
    }
    for config in found {
        let client = output::styled(STRONG, &config.client.to_string());
        let files = output::styled(FAINT, &output::plain(&config.files.join(", ")));
        output::line(format_args!("{client} {files}"));
        match &config.problem {
            Some(problem) => output::line(output::indented(problem, CAUTION, 2)),
            None => output::line(output::indented(&summary(&config.servers), PLAIN, 2)),
        }
    }
    if let Some(first) = found.iter().find(|config| !config.servers.is_empty()) {
        let command = format!("openclaw-mcp import {} --dry-run", first.client);
        output::suggest("Try:", &command);
    }
}

/// The number of servers, and their names.
fn summary(servers: &[String]) -> String {
    let count = counted(servers.len(), "server");
    if servers.is_empty() {
        count
    } else {
        format!("{count}: {}", output::plain(&servers.join(", ")))
    }
}

fn print_report(report: &ImportReport, options: &ImportOptions) {
    if report.servers.is_empty() {
        let files = report.files.join(" or ");
        output::line(format_args!(
            "There are no MCP servers in {}.",
            output::plain(&files)
        ));
        return;
    }
    let mut saved = 0;
    for server in &report.servers {
        let outcome = match server.outcome {
            ImportOutcome::Added => output::styled(GOOD, "added"),
            ImportOutcome::Replaced => output::styled(GOOD, "replaced"),
            ImportOutcome::Unchanged => output::styled(FAINT, "unchanged"),
            _ => output::styled(CAUTION, "skipped"),
        };
        if matches!(
            server.outcome,
            ImportOutcome::Added | ImportOutcome::Replaced
        ) {
            saved += 1;
        }
        let name = output::styled(STRONG, &output::plain(&server.name));
        output::line(format_args!("{name}: {outcome}"));
        for note in &server.notes {
            output::line(output::indented(note, PLAIN, 2));
        }
    }
    let verb = if options.dry_run {
        "Would save"
    } else {
        "Saved"
    };
    let servers = counted(saved, "server");
    let path = output::plain(&report.path);
    output::line(format_args!("{verb} {servers} in {path}."));
}
