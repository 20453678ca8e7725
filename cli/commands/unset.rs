//! `unset` removes a server.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{OpenClawMcp, Result};

/// Remove a server, and its stored login
#[derive(Args)]
#[command(after_help = "Example:
  openclaw-mcp unset docs")]
pub struct Unset {
    /// The server
    name: String,
}

impl Unset {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let saved = mcp.unset(&self.name).await?;
        Ok(super::report_saved("Removed", &saved))
    }
}
