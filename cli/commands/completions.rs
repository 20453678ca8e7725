//! `completions`: prints a shell's completion script, and answers that script with server names.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsStr;
use std::path::Path;
use std::process::ExitCode;

use clap::Args;
use clap_complete::engine::CompletionCandidate;
use clap_complete::env::Shells;
use openclaw_mcp_adapters::files;
use openclaw_mcp_core::{ListedServer, OpenClawMcp, Result, Secrets};

use crate::{global_flags, output};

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
pub fn server_names(typed: &OsStr, quoting: Quoting) -> Vec<CompletionCandidate> {
    candidates(
        typed,
        quoting,
        saved_servers().into_iter().map(|server| server.name),
    )
}

/// The groups whose names start with what was typed.
pub fn group_names(typed: &OsStr, quoting: Quoting) -> Vec<CompletionCandidate> {
    let servers = saved_servers().into_iter();
    let groups = servers.flat_map(|server| server.definition.groups().unwrap_or_default());
    candidates(typed, quoting, groups.collect::<BTreeSet<_>>())
}

/// The servers of the profile that the line so far selects.
fn saved_servers() -> Vec<ListedServer> {
    // The shell's script passes that line after a `--`.
    let words = env::args_os().skip_while(|word| word != "--").skip(1);
    let line = crate::command_line()
        .ignore_errors(true)
        .try_get_matches_from(words);
    let options = line.ok().and_then(|line| global_flags::options(&line).ok());
    let list = async |mcp: OpenClawMcp| mcp.list(None, Secrets::Masked).await;
    // An error message would land in the middle of the line that the user is typing.
    let listing = crate::with_registry(options.unwrap_or_default(), None, list);
    listing.map(|listing| listing.servers).unwrap_or_default()
}

fn candidates(
    typed: &OsStr,
    quoting: Quoting,
    names: impl IntoIterator<Item = String>,
) -> Vec<CompletionCandidate> {
    let typed = typed.to_string_lossy();
    names
        .into_iter()
        .filter(|name| name.starts_with(&*typed) && quoting.can_insert(name))
        .map(CompletionCandidate::new)
        .collect()
}

/// What the shell does with a candidate that has special characters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    ByShell,
    /// Bash and PowerShell insert it as it is, and do not tell us whether a quote is open.
    None,
}

impl Quoting {
    /// Call this before completion starts, which removes the variable.
    pub fn of_asking_shell() -> Self {
        match env::var(VARIABLE).as_deref() {
            Ok("zsh" | "fish" | "elvish") => Self::ByShell,
            _ => Self::None,
        }
    }

    fn can_insert(self, name: &str) -> bool {
        let is_plain_word = name
            .chars()
            .all(|c| c.is_alphanumeric() || "_-./+".contains(c));
        let is_safe_to_show = output::plain(name) == name;
        is_safe_to_show && !name.starts_with('-') && (self == Self::ByShell || is_plain_word)
    }
}
