//! `launch` starts a client with the registry's servers.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_adapters::files;
use openclaw_mcp_adapters::process::{Overlay, run_in_foreground};
use openclaw_mcp_core::{Client, Error, ErrorKind, OpenClawMcp, Result};

use super::export::{Selection, warn_of_omissions};
use super::flags::client_among;
use crate::{output, terminal};

/// Start a client with the registry's servers, without changing its files
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp launch claude-code
  openclaw-mcp launch codex --agent main -- exec 'list your tools'")]
pub struct Launch {
    /// The client
    #[arg(value_parser = client_among(&launchable_clients()), ignore_case = true)]
    client: Client,
    #[command(flatten)]
    selection: Selection,
    /// Arguments for the client
    #[arg(last = true)]
    args: Vec<OsString>,
}

fn launchable_clients() -> Vec<Client> {
    let mut clients = Client::targets();
    clients.retain(|client| client.program().is_some());
    clients
}

impl Launch {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let Some(name) = self.client.program() else {
            let message = format!("{} cannot be launched.", self.client);
            return Err(Error::new(ErrorKind::InvalidInput, message));
        };
        let program = which::which(name).map_err(|_| {
            let message = format!("The program {name} is not on the PATH.");
            Error::new(ErrorKind::NotFound, message)
                .with_hint(format!("Install {} first.", self.client))
        })?;
        let replaced_file = mcp.file_replaced_at_launch(self.client).await;
        let own_folder = replaced_file.as_deref().and_then(Path::parent);
        let directory = temporary_directory(own_folder)?;

        let mut options = self.selection.options()?;
        // `write_private` creates this subdirectory, so that only its owner can enter it.
        let private = directory.path().join("private");
        options.launch_directory = Some(private.to_string_lossy().into());
        let projection =
            terminal::waiting("Projecting", mcp.project(self.client, &options)).await?;
        warn_of_omissions(&projection.omissions);

        let config = projection.config.as_bytes();
        let file = projection.file.as_deref().map(Path::new);
        if let Some(file) = file {
            files::write_private(file, config)?;
        }
        // The links last until the client has exited.
        let _overlay = match (own_folder, file) {
            (Some(folder), Some(file)) => Some(link_neighbours(folder, file)?),
            _ => None,
        };

        let mut command = tokio::process::Command::new(&program);
        command.args(&projection.arguments).args(&self.args);
        for variable in &projection.environment {
            command.env(&variable.name, &variable.value);
        }
        let code = run_in_foreground(&mut command)
            .await
            .map_err(|cause| files::failure("start", &program, &cause))?;
        if let Some(file) = file
            && std::fs::read(file).is_ok_and(|now| now != config)
        {
            output::warn(&format!(
                "The settings that {name} changed applied to this run alone."
            ));
        }
        Ok(code.into())
    }
}

/// A temporary home goes beside the client's own folder, so that files can be moved between them.
fn temporary_directory(own_folder: Option<&Path>) -> Result<tempfile::TempDir> {
    let parent = match own_folder.and_then(Path::parent) {
        Some(parent) => parent.to_owned(),
        None => std::env::temp_dir(),
    };
    tempfile::Builder::new()
        .prefix(".openclaw-mcp-")
        .tempdir_in(&parent)
        .map_err(|cause| files::failure("write to", &parent, &cause))
}

/// Makes the client's login and history appear beside the projected config file.
fn link_neighbours(own_folder: &Path, file: &Path) -> Result<Overlay> {
    Overlay::new(own_folder, file).map_err(|cause| files::failure("link to", own_folder, &cause))
}
