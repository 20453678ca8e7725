//! The `logout` command.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{OpenClawMcp, Result};

use crate::output;
use crate::signals::interruptible;

/// Clear a server's stored login, for OpenClaw too
#[derive(Args)]
#[command(after_help = "Example:\n  openclaw-mcp logout docs")]
pub struct Logout {
    /// The server
    name: String,
}

impl Logout {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        interruptible(mcp.logout(&self.name, None)).await?;
        super::daemon::end_sessions(mcp, &self.name).await;
        output::line(format_args!(
            "Logged out of \"{}\".",
            output::plain(&self.name)
        ));
        Ok(ExitCode::SUCCESS)
    }
}
