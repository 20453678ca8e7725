use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{OpenClawMcp, Result};

/// Remove a server, and its stored login
#[derive(Args)]
#[command(after_help = "Example:\n  openclaw-mcp unset docs")]
pub struct Unset {
    /// The server
    name: String,
}

impl Unset {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        Ok(super::report_saved(
            "Removed",
            &mcp.unset(&self.name).await?,
        ))
    }
}
