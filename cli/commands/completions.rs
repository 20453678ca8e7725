//! `completions`: prints a shell's completion script, and answers that script with server names.

use std::ffi::OsStr;
use std::path::Path;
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
        let name = env!("CARGO_BIN_NAME");
        let mut script = Vec::new();
        if let Some(shell) = Shells::builtins().completer(&self.shell.to_ascii_lowercase()) {
            shell
                .write_registration(VARIABLE, name, name, name, &mut script)
                .map_err(|cause| files::failure("write", Path::new("the script"), &cause))?;
        }
        output::document(&String::from_utf8_lossy(&script));
        Ok(ExitCode::SUCCESS)
    }
}

/// The saved servers whose names start with what was typed.
pub fn server_names(typed: &OsStr) -> Vec<CompletionCandidate> {
    let listing = crate::with_registry(async |mcp| mcp.list(None, Secrets::Masked).await);
    // An error message would land in the middle of the line that the user is typing.
    let Ok(listing) = listing else {
        return Vec::new();
    };
    let typed = typed.to_string_lossy();
    let is_safe_to_show = |name: &String| output::plain(name) == *name;
    listing
        .servers
        .into_iter()
        .map(|server| server.name)
        .filter(|name| name.starts_with(&*typed) && is_safe_to_show(name))
        .map(CompletionCandidate::new)
        .collect()
}
