//! `approvals`: lists and answers the calls that a guard holds.

use std::process::ExitCode;

use clap::{Args, Subcommand};
use openclaw_mcp_core::ports::{ApprovalAnswer, HeldCall};
use openclaw_mcp_core::{OpenClawMcp, Result};
use serde::Serialize;

use crate::hints::command_for;
use crate::output::{self, FAINT, PLAIN, STRONG};

/// List, allow or deny the tool calls that a guard holds
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp approvals list
  openclaw-mcp approvals allow 3fa91c07be")]
pub struct Approvals {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Show the calls that wait
    List,
    /// Run one call
    Allow {
        /// Its id, from the list
        id: String,
    },
    /// Refuse one call
    Deny {
        /// Its id, from the list
        id: String,
    },
}

/// A `serde_json::Value` would round long numbers in the arguments.
#[derive(Serialize)]
struct Listed<'a> {
    approvals: &'a [HeldCall],
}

impl Approvals {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let (id, answer, verb) = match &self.action {
            None | Some(Action::List) => return self.list(mcp).await,
            Some(Action::Allow { id }) => (id, ApprovalAnswer::Allow, "Allowed"),
            Some(Action::Deny { id }) => (id, ApprovalAnswer::Deny, "Denied"),
        };
        let call = mcp.answer_held_call(id, answer).await?;
        if self.json {
            output::json(&call);
        } else {
            output::line(format_args!("{verb} this call:"));
            output::line(output::indented(&call.to_string(), PLAIN, 2));
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn list(&self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let calls = mcp.held_calls().await?;
        if self.json {
            output::json(&Listed { approvals: &calls });
            return Ok(ExitCode::SUCCESS);
        }
        for call in &calls {
            let expiry = format!("waits until {}", output::timestamp(call.expires_at));
            output::line(format_args!(
                "{} {}",
                output::styled(STRONG, &call.id),
                output::styled(FAINT, &expiry)
            ));
            output::line(output::indented(&call.to_string(), PLAIN, 2));
        }
        match &calls[..] {
            [] => output::line("No call waits for a decision."),
            [call] => suggest_answers(&call.id),
            _ => suggest_answers("ID"),
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Prints the commands that answer a held call.
pub fn suggest_answers(id: &str) {
    output::suggest("Run it:", &command_for("approvals allow", id, ""));
    output::suggest("Refuse it:", &command_for("approvals deny", id, ""));
}
