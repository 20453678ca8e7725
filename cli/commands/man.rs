use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_adapters::files;
use openclaw_mcp_core::Result;

use crate::output;

/// Write the man pages, one for each command
#[derive(Args)]
#[command(after_help = "Example:\n  openclaw-mcp man ~/.local/share/man/man1")]
pub struct Man {
    /// Where to write them
    directory: PathBuf,
}

impl Man {
    pub fn run(self) -> Result<ExitCode> {
        let written = std::fs::create_dir_all(&self.directory)
            .and_then(|()| clap_mangen::generate_to(crate::command_line(), &self.directory));
        written.map_err(|cause| files::failure("write to", &self.directory, &cause))?;
        output::line(format_args!(
            "Wrote the man pages to {}.",
            output::plain(&self.directory.display().to_string())
        ));
        Ok(ExitCode::SUCCESS)
    }
}
