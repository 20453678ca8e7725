//! One file for each command: its arguments, and a `run` that asks core and prints the answer.

mod show;

use std::process::ExitCode;

use clap::Subcommand;
use openclaw_mcp_core::{OpenClawMcp, Result};

#[derive(Subcommand)]
pub enum Command {
    Show(show::Show),
}

impl Command {
    pub async fn run(self, mcp: OpenClawMcp) -> Result<ExitCode> {
        match self {
            Self::Show(command) => command.run(&mcp).await,
        }
    }
}
