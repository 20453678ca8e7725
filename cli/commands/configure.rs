//! `configure` changes single settings of a server.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{OpenClawMcp, Probing, Result, Sharing};

use super::flags::{Settings, header_pairs, pairs, required_items};
use crate::{output, terminal};

/// Change single settings of a server, and keep the rest
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp configure docs --timeout 20 --include 'search,read_*'
  openclaw-mcp configure files --env LEVEL=debug --unset-env TRACE --group work
  openclaw-mcp configure docs --disable")]
pub struct Configure {
    /// The server
    name: String,
    /// Offer it to agents again
    #[arg(long, conflicts_with = "disable")]
    enable: bool,
    /// Keep it saved, and offer it to nobody
    #[arg(long)]
    disable: bool,
    /// Its tools may be called side by side
    #[arg(long, overrides_with = "no_parallel")]
    parallel: bool,
    /// They may not
    #[arg(long)]
    no_parallel: bool,
    /// Remove the tool filter
    #[arg(long)]
    clear_tools: bool,
    /// Return both timeouts to their defaults
    #[arg(long)]
    clear_timeouts: bool,
    /// Remove OAuth, its settings and its stored login
    #[arg(long)]
    clear_auth: bool,
    /// Remove the TLS settings
    #[arg(long)]
    clear_tls: bool,
    /// Set one environment variable; repeat the flag for more
    #[arg(long, value_name = "KEY=VALUE")]
    env: Vec<String>,
    /// Remove one environment variable
    #[arg(long, value_name = "KEY")]
    unset_env: Vec<String>,
    /// Set one HTTP header; repeat the flag for more
    #[arg(long, value_name = "KEY=VALUE")]
    header: Vec<String>,
    /// Remove one HTTP header
    #[arg(long, value_name = "KEY")]
    unset_header: Vec<String>,
    /// Replace all of its arguments; repeat the flag for each new one
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    arg: Vec<String>,
    /// Remove its arguments
    #[arg(long, conflicts_with = "arg")]
    clear_args: bool,
    /// Put it in this group; repeat the flag for more
    #[arg(long, value_name = "GROUP")]
    group: Vec<String>,
    /// Take it out of this group
    #[arg(long, value_name = "GROUP")]
    ungroup: Vec<String>,
    /// Which callers of the daemon share its process: always, never or auto
    #[arg(long, value_name = "WHEN")]
    share: Option<Sharing>,
    /// Save the change only if the server answers with it
    #[arg(long)]
    probe: bool,
    #[command(flatten)]
    settings: Settings,
}

impl Configure {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let mut patch = self.settings.patch();
        if self.enable || self.disable {
            patch.enabled = Some(self.enable);
        }
        if self.parallel || self.no_parallel {
            patch.parallel = Some(self.parallel);
        }
        patch.clear_tools = self.clear_tools;
        patch.clear_timeouts = self.clear_timeouts;
        patch.clear_auth = self.clear_auth;
        patch.clear_tls = self.clear_tls;
        patch.env = pairs("--env", &self.env)?.into_iter().collect();
        patch.unset_env = self.unset_env;
        patch.headers = header_pairs(&self.header)?.into_iter().collect();
        patch.unset_headers = self.unset_header;
        if self.clear_args || !self.arg.is_empty() {
            patch.args = Some(self.arg);
        }
        if patch.clear_tools && !(patch.include.is_empty() && patch.exclude.is_empty()) {
            output::warn("--clear-tools wins over --include and --exclude.");
        }
        patch.group = required_items("--group", &self.group)?;
        patch.ungroup = required_items("--ungroup", &self.ungroup)?;
        patch.share = self.share;
        let probing = if self.probe {
            Probing::First
        } else {
            Probing::Skip
        };
        let updating = mcp.configure(&self.name, &patch, probing);
        let saved = terminal::waiting(&format!("Updating {}", self.name), updating).await?;
        Ok(super::report_saved("Updated", &saved))
    }
}
