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
        Ok(super::report_saved(
            "Saved",
            &mcp.set(&self.name, ServerDefinition::from_json(&self.value)?)
                .await?,
        ))
    }
}
