//! `set` saves a server from JSON.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{OpenClawMcp, Result, ServerDefinition};

/// Save a server from one JSON object, in place of any that has its name
#[derive(Args)]
#[command(after_help = r#"Example:
  openclaw-mcp set context7 '{"command":"uvx","args":["context7-mcp"]}'"#)]
pub struct Set {
    /// The server
    name: String,
    /// Its definition. __OPENCLAW_REDACTED__ keeps a saved secret
    #[arg(value_name = "JSON")]
    value: String,
}

impl Set {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let definition = ServerDefinition::from_json(&self.value)?;
        let saved = mcp.set(&self.name, definition).await?;
        Ok(super::report_saved("Saved", &saved))
    }
}
