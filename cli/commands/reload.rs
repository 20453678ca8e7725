//! `reload`: makes running processes read the config now.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_adapters::daemon::DaemonControl;
use openclaw_mcp_adapters::reload::{ReloadOptions, reload_all};
use openclaw_mcp_core::{OpenClawMcp, Result};

use crate::output;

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
        let mut options = ReloadOptions::default();
        options.restart = self.restart;
        if self.restart {
            match DaemonControl::new(mcp).restart_servers(None).await {
                Ok(Some(_)) => output::line("The daemon's servers start again at their next use."),
                Ok(None) => {}
                Err(error) => output::warn(&error.with_advice()),
            }
        }
        let report = reload_all(mcp, &options).await?;

        let noun = match report.reloaded {
            1 => "process",
            _ => "processes",
        };
        output::line(format_args!("Reloaded {} running {noun}.", report.reloaded));
        let unanswered = report.unanswered;
        if unanswered > 0 {
            output::warn(&format!("{unanswered} more did not answer in time."));
        }
        Ok(output::exit_code(unanswered == 0))
    }
}
