use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{
    Client, Error, ErrorKind, Omission, OpenClawMcp, ProjectionOptions, Result,
};

use super::flags::{client_among, required_items};
use crate::output::counted;
use crate::{output, terminal};

/// Print the registry in another client's format, or merge it into that client's file
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp export cursor
  openclaw-mcp export codex --agent main --write
  openclaw-mcp export claude-desktop --via-proxy --write")]
pub struct Export {
    /// The client
    #[arg(value_parser = client_among(&Client::TARGETS), ignore_case = true)]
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
    /// One entry that runs `openclaw-mcp proxy`, which keeps logins, filters and TLS settings whole
    #[arg(long)]
    via_proxy: bool,
}

impl Selection {
    pub fn options(self) -> Result<ProjectionOptions> {
        let own_path = || {
            std::env::current_exe().map_err(|cause| {
                Error::new(
                    ErrorKind::Unavailable,
                    format!("This program's own path is unknown: {cause}."),
                )
            })
        };
        let mut options = ProjectionOptions::default();
        (options.agent, options.servers) =
            (self.agent, required_items("--servers", &self.servers)?);
        options.proxy_program = self
            .via_proxy
            .then(own_path)
            .transpose()?
            .map(|path| path.to_string_lossy().into());
        Ok(options)
    }
}

impl Export {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let mut options = self.selection.options()?;
        options.reveal = self.reveal;
        let projection =
            terminal::waiting("Projecting", mcp.project(self.target, &options)).await?;
        report(&projection.omissions);
        if self.write {
            let merge = mcp
                .write_projection(&projection, self.file.as_deref())
                .await?;
            let path = output::plain(&merge.path);
            for name in &merge.replaced {
                output::warn(&format!(
                    "\"{name}\" was in that file with other settings, which its .bak keeps."
                ));
            }
            for name in &merge.left_behind {
                output::warn(&format!(
                    "\"{name}\" is still in that file, as it was. Remove it there if it should go."
                ));
            }
            match projection.servers.len() {
                0 => output::line(format_args!("There is no server to merge into {path}.")),
                count => output::line(format_args!(
                    "Merged {} into {path}.",
                    counted(count, "server")
                )),
            }
        } else {
            output::document(&projection.config);
        }
        Ok(ExitCode::SUCCESS)
    }
}

pub fn report(omissions: &[Omission]) {
    for Omission {
        server,
        field,
        reason,
        hint,
        ..
    } in omissions
    {
        let what = field.as_ref().map_or_else(
            || format!("\"{server}\" is left out."),
            |field| format!("\"{server}\" goes without {field}."),
        );
        output::warn(format!("{what} {reason} {}", hint.as_deref().unwrap_or_default()).trim_end());
    }
}
