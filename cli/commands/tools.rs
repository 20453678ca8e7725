//! `tools` changes a server's tool filter, or searches the tools of all servers.

use std::process::ExitCode;

use clap::{ArgGroup, Args};
use openclaw_mcp_core::display::excerpt;
use openclaw_mcp_core::{CatalogTool, OpenClawMcp, Result, RuntimeOptions, ToolSelection};

use super::flags::{items, required_items};
use crate::output::{self, COMMAND, PLAIN};
use crate::terminal;

const MAX_MATCHES: usize = 20;
const MAX_SUMMARY_CHARACTERS: usize = 100;

/// Choose which of a server's tools are offered
#[derive(Args)]
#[command(group(ArgGroup::new("change").required(true).multiple(true)))]
#[command(
    override_usage = "openclaw-mcp tools <--include <CSV>|--exclude <CSV>|--clear> <NAME>
       openclaw-mcp tools <--hide <CSV>|--unhide <CSV>> <NAME>
       openclaw-mcp tools --search <WORDS> [NAME]"
)]
#[command(after_help = "Examples:
  openclaw-mcp tools files --include 'read_*,list_*' --exclude read_media_file
  openclaw-mcp tools files --hide write_file --unhide read_media_file
  openclaw-mcp tools files --clear
  openclaw-mcp tools --search 'read a file'")]
pub struct Tools {
    /// The server
    #[arg(required_unless_present = "search")]
    name: Option<String>,
    /// Offer only these: names or * patterns, separated by commas
    #[arg(long, value_name = "CSV", group = "change")]
    include: Option<String>,
    /// Hide these, even if they are included
    #[arg(long, value_name = "CSV", group = "change")]
    exclude: Option<String>,
    /// Hide these too, and keep the rest of the filter
    #[arg(long, value_name = "CSV", group = "change")]
    hide: Vec<String>,
    /// Offer these again, and keep the rest of the filter
    #[arg(long, value_name = "CSV", group = "change")]
    unhide: Vec<String>,
    /// Remove the filter
    #[arg(long, group = "change")]
    clear: bool,
    /// Show the tools that best match these words, of all servers or of the named one
    #[arg(long, value_name = "WORDS", group = "change")]
    #[arg(conflicts_with_all = ["include", "exclude", "hide", "unhide", "clear"])]
    search: Option<String>,
}

impl Tools {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        if let Some(words) = &self.search {
            return search(mcp, words, self.name).await;
        }
        let name = self.name.expect("clap requires a name without --search");
        if self.clear && (self.include.is_some() || self.exclude.is_some()) {
            output::warn("--clear wins over --include and --exclude.");
        }
        let mut selection = ToolSelection::default();
        selection.include = items(self.include);
        selection.exclude = items(self.exclude);
        selection.hide = required_items("--hide", &self.hide)?;
        selection.unhide = required_items("--unhide", &self.unhide)?;
        selection.clear = self.clear;
        let saved = mcp.select_tools(&name, &selection).await?;
        Ok(super::report_saved("Updated", &saved))
    }
}

async fn search(mcp: &OpenClawMcp, words: &str, server: Option<String>) -> Result<ExitCode> {
    let mut options = RuntimeOptions::default();
    options.servers.extend(server);
    let runtime = mcp.runtime(options).await?;
    runtime.use_stored_catalogs();
    let searching = async { Ok(runtime.search_tools(words).await) };
    let outcome = terminal::waiting("Starting the servers", searching).await;
    runtime.close().await;
    let found = outcome?;

    for failure in &found.diagnostics {
        let name = &failure.server_name;
        output::warn(&format!("{name} was not searched. {}", failure.message));
    }
    print_matches(&found.tools);
    Ok(output::exit_code(found.diagnostics.is_empty()))
}

fn print_matches(tools: &[CatalogTool]) {
    if tools.is_empty() {
        output::line("No tool matches.");
        return;
    }
    let rows = tools.iter().take(MAX_MATCHES).map(|tool| {
        let first_line = tool.description.trim().lines().next().unwrap_or("");
        [
            (PLAIN, tool.server.clone()),
            (COMMAND, tool.tool.clone()),
            (PLAIN, excerpt(first_line, MAX_SUMMARY_CHARACTERS)),
        ]
    });
    output::line(output::table(["SERVER", "TOOL", "DESCRIPTION"], rows));
    if tools.len() > MAX_MATCHES {
        output::line(format_args!(
            "These are the best {MAX_MATCHES} of {}.",
            tools.len()
        ));
    }
}
