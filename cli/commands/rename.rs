//! `rename` gives a server another name.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{OpenClawMcp, Result};

use crate::output;

/// Rename a server. It keeps its settings, comments, position and login
#[derive(Args)]
#[command(after_help = "Example:
  openclaw-mcp rename docs team-docs")]
pub struct Rename {
    /// The server
    #[arg(value_name = "OLD")]
    name: String,
    /// Its new name
    new: String,
}

impl Rename {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let saved = mcp.rename(&self.name, &self.new).await?;
        let verb = format!("Renamed \"{}\" to", output::plain(&self.name));
        let code = super::report_saved(&verb, &saved);
        output::remark("A client's own rules and --servers lists still have the old name.");
        Ok(code)
    }
}
