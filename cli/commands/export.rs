//! `export` gives the registry to another client.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{Client, MergeReport, Omission, OpenClawMcp, ProjectionOptions, Result};

use super::flags::{client_among, required_items};
use crate::output::counted;
use crate::own_path::own_path;
use crate::{output, terminal};

/// Print the registry in another client's format, or merge it into that client's file
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp export cursor
  openclaw-mcp export codex --agent main --write
  openclaw-mcp export claude-desktop --via-proxy --write")]
pub struct Export {
    /// The client
    #[arg(value_parser = client_among(&Client::targets()), ignore_case = true)]
    target: Client,
    #[command(flatten)]
    selection: Selection,
    /// Write secrets out where the client has no references. Without it, such a server is left out
    #[arg(long)]
    reveal: bool,
    /// Merge into the client's own file, keeping all else in it and a .bak beside it
    #[arg(long)]
    write: bool,
    /// With --write, this file instead
    #[arg(long, value_name = "FILE", requires = "write")]
    file: Option<String>,
}

/// What `export` and `launch` project.
#[derive(Args)]
pub struct Selection {
    /// The agent that Codex runs as, for servers with codex.agents
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// Only these servers, separated by commas
    #[arg(long, value_name = "CSV")]
    servers: Vec<String>,
    /// Only the servers of these groups, separated by commas
    #[arg(long, value_name = "GROUP")]
    group: Vec<String>,
    /// One entry that runs `openclaw-mcp proxy`, which keeps logins, filters and TLS settings whole
    #[arg(long)]
    via_proxy: bool,
}

impl Selection {
    pub fn options(self) -> Result<ProjectionOptions> {
        let mut options = ProjectionOptions::default();
        options.agent = self.agent;
        options.servers = required_items("--servers", &self.servers)?;
        options.groups = required_items("--group", &self.group)?;
        if self.via_proxy {
            options.proxy_program = Some(own_path()?);
        }
        Ok(options)
    }
}

impl Export {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let mut options = self.selection.options()?;
        options.reveal = self.reveal;
        let projection =
            terminal::waiting("Projecting", mcp.project(self.target, &options)).await?;
        warn_of_omissions(&projection.omissions);
        if self.write {
            let merge = mcp
                .write_projection(&projection, self.file.as_deref())
                .await?;
            print_merge(&merge, projection.servers.len());
        } else {
            output::document(&projection.config);
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn print_merge(merge: &MergeReport, server_count: usize) {
    for entry in &merge.merged {
        let name = &entry.name;
        if !entry.changed.is_empty() {
            output::warn(&format!(
                "\"{name}\" was in that file with other settings, which its .bak keeps: {}.",
                entry.changed.join(", ")
            ));
        }
        if !entry.kept.is_empty() {
            output::warn(&format!(
                "\"{name}\" keeps these settings as that file has them: {}.",
                entry.kept.join(", ")
            ));
        }
    }
    for name in &merge.left_behind {
        output::warn(&format!(
            "\"{name}\" is still in that file, as it was. Remove it there if it should go."
        ));
    }
    let path = output::plain(&merge.path);
    if server_count == 0 {
        output::line(format_args!("There is no server to merge into {path}."));
    } else {
        let servers = counted(server_count, "server");
        output::line(format_args!("Merged {servers} into {path}."));
    }
}

/// Neighbours that lack the same thing for the same reason share a line.
pub fn warn_of_omissions(omissions: &[Omission]) {
    let is_alike = |a: &Omission, b: &Omission| {
        a.field.is_some() && a.field == b.field && a.reason == b.reason && a.hint == b.hint
    };
    for alike in omissions.chunk_by(is_alike) {
        let omission = &alike[0];
        let names: Vec<&str> = alike
            .iter()
            .map(|omission| omission.server.as_str())
            .collect();
        let servers = names.join("\", \"");
        let what = match &omission.field {
            Some(field) if alike.len() > 1 => format!("\"{servers}\" go without {field}."),
            Some(field) => format!("\"{servers}\" goes without {field}."),
            None => format!("\"{servers}\" is left out."),
        };
        let reason = &omission.reason;
        match &omission.hint {
            Some(hint) => output::warn(&format!("{what} {reason} {hint}")),
            None => output::warn(&format!("{what} {reason}")),
        }
    }
}
