use std::ffi::OsStr;
use std::process::ExitCode;

use clap::Args;
use clap_complete::engine::CompletionCandidate;
use clap_complete::env::Shells;
use openclaw_mcp_adapters::files;
use openclaw_mcp_core::{Result, Secrets};

use crate::output;

/// The variable with which a shell's script asks this program for candidates.
pub const VARIABLE: &str = "OPENCLAW_MCP_COMPLETE";

/// Print the script that completes commands, flags and server names
#[derive(Args)]
#[command(after_help = "Examples:
  echo 'source <(openclaw-mcp completions bash)' >> ~/.bashrc
  echo 'openclaw-mcp completions fish | source' >> ~/.config/fish/config.fish")]
pub struct Completions {
    /// The shell
    #[arg(value_parser = ["bash", "zsh", "fish", "powershell", "elvish"], ignore_case = true)]
    shell: String,
}

impl Completions {
    pub fn run(self) -> Result<ExitCode> {
        let (name, mut script) = (env!("CARGO_BIN_NAME"), Vec::new());
        let written = Shells::builtins()
            .completer(&self.shell.to_ascii_lowercase())
            .map(|shell| shell.write_registration(VARIABLE, name, name, name, &mut script));
        written
            .transpose()
            .map_err(|cause| files::failure("write", "the script".as_ref(), &cause))?;
        output::document(&String::from_utf8_lossy(&script));
        Ok(ExitCode::SUCCESS)
    }
}

/// The saved servers whose names start with what was typed. A config that cannot be read has none.
pub fn server_names(typed: &OsStr) -> Vec<CompletionCandidate> {
    let listing = crate::with_registry(async |mcp| mcp.list(None, Secrets::Masked).await);
    let names = listing
        .into_iter()
        .flat_map(|listing| listing.servers)
        .map(|server| server.name);
    names
        .filter(|name| name.starts_with(&*typed.to_string_lossy()) && output::plain(name) == *name)
        .map(CompletionCandidate::new)
        .collect()
}
