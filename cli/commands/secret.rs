//! `secret` stores the values behind `${NAME}`, or the commands that print them.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use clap::{Args, Subcommand};
use inquire::{InquireError, Password};
use openclaw_mcp_adapters::files;
use openclaw_mcp_core::{
    Error, ErrorKind, MAX_SECRET_BYTES, OpenClawMcp, Result, SavedSecret, Secret, StoredSecret,
};

use crate::output::{self, FAINT, GOOD, PLAIN, STRONG};

/// Store the secrets that entries refer to as ${NAME}
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp secret set GITHUB_TOKEN
  openclaw-mcp secret set GITHUB_TOKEN -- op read op://dev/github/token
  openclaw-mcp secret list")]
pub struct SecretArgs {
    #[command(subcommand)]
    action: SecretAction,
}

#[derive(Subcommand)]
enum SecretAction {
    Set(SetSecret),
    /// List the stored secrets, without their values
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove a secret's value or command
    Unset {
        /// The name in ${NAME}
        name: String,
    },
}

/// Store a value from a hidden prompt or stdin, or a command that prints it
#[derive(Args)]
struct SetSecret {
    /// The name in ${NAME}
    name: String,
    /// Takes a value that was given by mistake, which clap's own error would print.
    #[arg(hide = true)]
    misplaced: Vec<String>,
    /// A program and its arguments, run whenever a server that needs the secret connects.
    /// OpenClaw itself cannot resolve this kind
    #[arg(last = true)]
    command: Vec<String>,
}

impl SecretArgs {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        match self.action {
            SecretAction::Set(set) => report("Saved", "in", &set.run(mcp).await?),
            SecretAction::Unset { name } => {
                report("Removed", "from", &mcp.unset_secret(&name).await?);
            }
            SecretAction::List { json } => {
                let listing = mcp.list_secrets().await?;
                if json {
                    output::json(&listing);
                } else if listing.secrets.is_empty() {
                    let path = output::plain(&listing.path);
                    output::line(format_args!("There are no secrets in {path}."));
                } else {
                    let rows = listing.secrets.iter().map(row);
                    output::line(output::table(["NAME", "KIND", "USED BY", "COMMAND"], rows));
                }
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl SetSecret {
    async fn run(self, mcp: &OpenClawMcp) -> Result<SavedSecret> {
        mcp.check_secret_name(&self.name)?;
        if !self.misplaced.is_empty() {
            let message = "A value is not taken as an argument, since shells record those.";
            return Err(Error::new(ErrorKind::InvalidInput, message)
                .with_hint("Type it at the prompt, or pipe it in. A command goes after `--`."));
        }
        if !self.command.is_empty() {
            return mcp.set_secret_command(&self.name, &self.command).await;
        }
        // Nothing else runs meanwhile, so these may block.
        let value = if io::stdin().is_terminal() {
            prompt_for(&self.name)?
        } else {
            read_stdin()?
        };
        mcp.set_secret(&self.name, &value).await
    }
}

fn prompt_for(name: &str) -> Result<Secret> {
    let question = format!("Value of {name} (not shown):");
    match Password::new(&question).without_confirmation().prompt() {
        Ok(value) => Ok(Secret::new(value)),
        Err(InquireError::OperationCanceled | InquireError::OperationInterrupted) => {
            Err(Error::new(ErrorKind::Cancelled, "Nothing was saved."))
        }
        Err(cause) => {
            let message = format!("The value cannot be asked for: {cause}.");
            Err(Error::new(ErrorKind::InvalidInput, message).with_hint("Pipe it in instead."))
        }
    }
}

fn read_stdin() -> Result<Secret> {
    let text = files::read_stdin(MAX_SECRET_BYTES as u64)?.replace("\r\n", "\n");
    Ok(Secret::new(text.trim_end_matches('\n')))
}

fn report(verb: &str, preposition: &str, saved: &SavedSecret) {
    let verb = output::styled(GOOD, verb);
    let name = &saved.name;
    let path = output::plain(&saved.path);
    output::line(format_args!("{verb} {name} {preposition} {path}."));
    output::warn_of(&[], &saved.warnings);
}

fn row(secret: &StoredSecret) -> [(anstyle::Style, String); 4] {
    let kind = match secret.command {
        Some(_) => "command",
        None => "value",
    };
    [
        (STRONG, secret.name.clone()),
        (PLAIN, kind.into()),
        (PLAIN, secret.servers.join(", ")),
        (FAINT, secret.command.clone().unwrap_or_default()),
    ]
}
