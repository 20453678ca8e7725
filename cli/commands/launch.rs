use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_adapters::files;
use openclaw_mcp_adapters::process::{Overlay, run_in_foreground};
use openclaw_mcp_core::{Client, Error, ErrorKind, OpenClawMcp, Result};

use super::export::{Selection, report};
use super::flags::client_among;
use crate::{output, terminal};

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
            Error::new(
                ErrorKind::NotFound,
                format!("The program {name} is not on the PATH."),
            )
            .with_hint(format!("Install {} first.", self.client))
        })?;
        // Gemini keeps its login and its history beside its settings, so its stand-in has to be near those.
        let own_settings = mcp
            .file_of(self.client)
            .await
            .filter(|_| self.client == Client::Gemini);
        let own_directory = own_settings.as_deref().and_then(Path::parent);
        let place = own_directory
            .and_then(Path::parent)
            .map_or_else(std::env::temp_dir, Into::into);
        let directory = tempfile::Builder::new()
            .prefix(".openclaw-mcp-")
            .tempdir_in(&place);
        let directory = directory.map_err(|cause| files::failure("write to", &place, &cause))?;

        let mut options = self.selection.options()?;
        // That one is created for its owner alone.
        options.launch_directory = Some(directory.path().join("private").to_string_lossy().into());
        let projection =
            terminal::waiting("Projecting", mcp.project(self.client, &options)).await?;
        report(&projection.omissions);
        let file = projection.file.as_deref().map(Path::new);
        file.map(|file| files::write_private(file, projection.config.as_bytes()))
            .transpose()?;
        let overlay = |(real, file)| {
            Overlay::new(real, file).map_err(|cause| files::failure("link to", real, &cause))
        };
        let _overlay = own_directory.zip(file).map(overlay).transpose()?;

        let mut command = tokio::process::Command::new(&program);
        command.args(&projection.arguments).args(&self.args).envs(
            projection
                .environment
                .iter()
                .map(|variable| (&variable.name, &variable.value)),
        );
        let code = run_in_foreground(&mut command)
            .await
            .map_err(|cause| files::failure("start", &program, &cause))?;
        if file.is_some_and(|file| {
            std::fs::read(file).is_ok_and(|now| now != projection.config.as_bytes())
        }) {
            output::warn(&format!(
                "The settings that {name} changed applied to this run alone."
            ));
        }
        Ok(code.into())
    }
}
