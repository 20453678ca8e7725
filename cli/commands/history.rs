//! `history` lists our recent changes to the registry.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{OpenClawMcp, Result};
use serde_json::json;

use crate::output::{self, FAINT, PLAIN, STRONG};

/// List the changes that this program made to the registry in the last 30 days
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp history
  openclaw-mcp history --json")]
pub struct History {
    /// Print JSON, with each entry before and after. Secrets are masked
    #[arg(long)]
    json: bool,
}

impl History {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let entries = mcp.history().await?;
        if self.json {
            output::json(&json!({"history": entries}));
        } else if entries.is_empty() {
            output::line("No change of the last 30 days is recorded.");
        } else {
            let rows = entries.into_iter().map(|entry| {
                [
                    (STRONG, entry.id.to_string()),
                    (FAINT, entry.at),
                    (PLAIN, entry.summary),
                ]
            });
            output::line(output::table(["ID", "WHEN", "CHANGE"], rows));
        }
        Ok(ExitCode::SUCCESS)
    }
}
