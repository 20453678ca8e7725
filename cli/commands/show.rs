//! `show` prints saved definitions.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{OpenClawMcp, Result, Secrets};

use crate::output;

/// Print one server's definition, or all of them, as authored
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp show docs
  openclaw-mcp show --json --reveal")]
pub struct Show {
    /// The server; all of them if left out
    name: Option<String>,
    /// Print only the JSON
    #[arg(long)]
    json: bool,
    /// Print literal secrets instead of __OPENCLAW_REDACTED__
    #[arg(long)]
    reveal: bool,
}

impl Show {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let secrets = if self.reveal {
            Secrets::Revealed
        } else {
            Secrets::Masked
        };
        let listing = mcp.list(self.name.as_deref(), secrets).await?;
        if !self.json {
            output::line(output::styled(
                output::FAINT,
                &format!("// {}", listing.path),
            ));
        }
        match &listing.servers[..] {
            [server] if self.name.is_some() => output::json(&server.definition),
            _ => output::json(&listing.definitions()),
        }
        output::warn_of(&listing.issues, &listing.warnings);
        Ok(ExitCode::SUCCESS)
    }
}
