use std::ffi::OsString;
use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_adapters::system::{files, run_in_foreground};
use openclaw_mcp_core::{Client, Error, ErrorKind, OpenClawMcp, Result};

use super::export::{Selection, report};
use super::flags::client_among;
use crate::terminal;

/// Start a client with the registry's servers, without changing its files
#[derive(Args)]
#[command(
    after_help = "Examples:\n  openclaw-mcp launch claude-code\n  openclaw-mcp launch codex --agent main -- exec 'list your tools'"
)]
pub struct Launch {
    /// The client
    #[arg(value_parser = client_among(&[Client::ClaudeCode, Client::Codex, Client::Gemini]), ignore_case = true)]
    client: Client,
    #[command(flatten)]
    selection: Selection,
    /// Arguments for the client
    #[arg(last = true)]
    args: Vec<OsString>,
}

impl Launch {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let name = self.client.program().unwrap_or_default();
        let program = which::which(name).map_err(|_| {
            Error::new(ErrorKind::NotFound, format!("The program {name} is not on the PATH."))
                .with_hint(format!("Install {} first.", self.client))
        })?;
        let directory = tempfile::Builder::new()
            .prefix("openclaw-mcp-")
            .tempdir()
            .map_err(|cause| files::failure("write", &std::env::temp_dir(), &cause))?;
        // The file's own directory is created for its owner alone.
        let file = directory.path().join("private/settings.json");
        let mut options = self.selection.options()?;
        options.launch_file = Some(file.to_string_lossy().into());
        let projection = terminal::waiting("Projecting", mcp.project(self.client, &options)).await?;
        report(&projection.omissions);
        if self.client != Client::Codex {
            files::write_private(&file, projection.config.as_bytes())?;
        }
        let mut command = tokio::process::Command::new(&program);
        command
            .args(&projection.arguments)
            .args(&self.args)
            .envs(projection.environment.iter().map(|variable| (&variable.name, &variable.value)));
        run_in_foreground(&mut command)
            .await
            .map(ExitCode::from)
            .map_err(|cause| files::failure("start", &program, &cause))
    }
}
