//! `list` prints a table of the saved servers.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{ListedServer, OpenClawMcp, Result, Secrets};

use crate::output::{self, BAD, FAINT, GOOD, PLAIN, STRONG};

/// List the saved servers
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp list
  openclaw-mcp list --json")]
pub struct List {
    /// Print the definitions by name, as authored
    #[arg(long)]
    json: bool,
    /// With --json, print literal secrets instead of __OPENCLAW_REDACTED__
    #[arg(long)]
    reveal: bool,
}

impl List {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let secrets = if self.reveal {
            Secrets::Revealed
        } else {
            Secrets::Masked
        };
        let mut listing = mcp.list(None, secrets).await?;
        if self.json {
            output::json(&listing.definitions());
        } else if listing.servers.is_empty() {
            output::no_servers(&listing.path);
        } else {
            listing.sort_by_name();
            output::line(output::table(
                ["NAME", "STATE", "TRANSPORT", "LAUNCH"],
                listing.servers.iter().map(row),
            ));
        }
        output::warn_of(&listing.issues, &listing.warnings);
        Ok(ExitCode::SUCCESS)
    }
}

fn row(server: &ListedServer) -> [(anstyle::Style, String); 4] {
    let (style, state) = match (server.valid, server.enabled) {
        (false, _) => (BAD, "invalid"),
        (true, false) => (FAINT, "disabled"),
        (true, true) => (GOOD, "enabled"),
    };
    let transport = server
        .transport
        .map(|transport| transport.to_string())
        .unwrap_or_default();
    [
        (STRONG, server.name.clone()),
        (style, state.into()),
        (PLAIN, transport),
        (PLAIN, server.launch.clone().unwrap_or_default()),
    ]
}
