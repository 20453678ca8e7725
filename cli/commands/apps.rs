//! `apps`: turns MCP Apps on or off.

use std::process::ExitCode;

use clap::{Args, ValueEnum};
use openclaw_mcp_core::{OpenClawMcp, Result};

use crate::output;

/// Let servers show their own interactive views, in a sandbox, or stop that
#[derive(Args)]
#[command(after_help = "Example:\n  openclaw-mcp apps enable")]
pub struct Apps {
    /// What to set mcp.apps.enabled to
    #[arg(value_enum, ignore_case = true)]
    switch: Switch,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Switch {
    Enable,
    Disable,
}

impl Apps {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let is_on = self.switch == Switch::Enable;
        mcp.enable_apps(is_on).await?;
        let state = if is_on { "on" } else { "off" };
        output::line(format_args!(
            "MCP Apps are {state}. A running Gateway follows when it restarts."
        ));
        if is_on {
            output::suggest("Run a tool that has one in:", "openclaw-mcp ui");
        }
        Ok(ExitCode::SUCCESS)
    }
}
