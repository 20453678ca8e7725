//! `undo` takes back one of our changes to the registry.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{OpenClawMcp, Result};

use crate::output;

/// Take back the last change, and keep what others have written since
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp undo
  openclaw-mcp undo 12")]
pub struct Undo {
    /// An earlier change instead, by its id in `history`
    id: Option<u64>,
}

impl Undo {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let undone = mcp.undo(self.id).await?;
        output::line(format_args!(
            "{} change {} in {}: {}.",
            output::styled(output::GOOD, "Took back"),
            undone.change.id,
            output::plain(&undone.path),
            output::plain(&undone.change.summary)
        ));
        output::warn_of(&[], &undone.warnings);
        Ok(ExitCode::SUCCESS)
    }
}
