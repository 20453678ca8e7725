//! `tools` changes a server's tool filter.

use std::process::ExitCode;

use clap::{ArgGroup, Args};
use openclaw_mcp_core::{OpenClawMcp, Result, ToolSelection};

use super::flags::items;
use crate::output;

/// Choose which of a server's tools are offered
#[derive(Args)]
#[command(group(ArgGroup::new("change").required(true).multiple(true)))]
#[command(after_help = "Examples:
  openclaw-mcp tools files --include 'read_*,list_*' --exclude read_media_file
  openclaw-mcp tools files --clear")]
pub struct Tools {
    /// The server
    name: String,
    /// Offer only these: names or * patterns, separated by commas
    #[arg(long, value_name = "CSV", group = "change")]
    include: Option<String>,
    /// Hide these, even if they are included
    #[arg(long, value_name = "CSV", group = "change")]
    exclude: Option<String>,
    /// Remove the filter
    #[arg(long, group = "change")]
    clear: bool,
}

impl Tools {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        if self.clear && (self.include.is_some() || self.exclude.is_some()) {
            output::warn("--clear wins over --include and --exclude.");
        }
        let mut selection = ToolSelection::default();
        selection.include = items(self.include);
        selection.exclude = items(self.exclude);
        selection.clear = self.clear;
        let saved = mcp.select_tools(&self.name, &selection).await?;
        Ok(super::report_saved("Updated", &saved))
    }
}
