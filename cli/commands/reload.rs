use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{OpenClawMcp, Result};

use crate::{output, running};

/// Make your running `proxy` and `ui` processes read the config now, and retry failed servers
#[derive(Args)]
#[command(after_help = "Examples:\n  openclaw-mcp reload\n  openclaw-mcp reload --restart")]
pub struct Reload {
    /// Also reconnect every server at its next use, as after upgrading one
    #[arg(long)]
    restart: bool,
}

impl Reload {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let (reloaded, running) = running::reload_all(mcp, self.restart).await?;
        output::line(format_args!(
            "Reloaded {reloaded} running process{}.",
            if reloaded == 1 { "" } else { "es" }
        ));
        if reloaded < running {
            output::warn(&format!(
                "{} more did not answer in time.",
                running - reloaded
            ));
        }
        Ok(output::exit_code(reloaded == running))
    }
}
