//! `man`: writes the man pages.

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
        let directory = &self.directory;
        std::fs::create_dir_all(directory)
            .and_then(|()| clap_mangen::generate_to(crate::command_line(), directory))
            .map_err(|cause| files::failure("write to", directory, &cause))?;
        let shown = output::plain(&directory.to_string_lossy());
        output::line(format_args!("Wrote the man pages to {shown}."));
        Ok(ExitCode::SUCCESS)
    }
}
