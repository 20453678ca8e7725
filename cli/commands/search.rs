//! `search` looks for servers in the index.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{IndexMatch, OpenClawMcp, Result};

use crate::output::{self, COMMAND, FAINT, PLAIN};
use crate::terminal;

/// Look for servers in the official MCP Registry, or in the index that OPENCLAW_MCP_INDEX names
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp search weather
  openclaw-mcp search postgres read-only --json")]
pub struct Search {
    /// One word must be in a server's id. The others may be in its description
    #[arg(required = true)]
    words: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Search {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let words = self.words.join(" ");
        let found = terminal::waiting("Searching", mcp.search_index(&words)).await?;
        if self.json {
            output::json(&found);
            return Ok(ExitCode::SUCCESS);
        }
        if found.servers.is_empty() {
            output::line("No server in the index matches.");
        } else {
            let rows = found.servers.into_iter().map(row);
            output::line(output::table(
                ["ID", "VERSION", "SOURCES", "DESCRIPTION"],
                rows,
            ));
            output::suggest(
                "Anyone can publish there. To add one that you trust:",
                "openclaw-mcp add NAME --from-index ID",
            );
        }
        output::warn_of(&[], &found.warnings);
        Ok(ExitCode::SUCCESS)
    }
}

fn row(server: IndexMatch) -> [(anstyle::Style, String); 4] {
    let sources: Vec<String> = server.sources.iter().map(ToString::to_string).collect();
    let mark = if server.deprecated {
        "(deprecated) "
    } else {
        ""
    };
    [
        (COMMAND, server.id),
        (PLAIN, server.version),
        (FAINT, sources.join(", ")),
        (PLAIN, format!("{mark}{}", server.description)),
    ]
}
