//! Hints about an OAuth login.

use openclaw_mcp_core::ports::LoginAction;

use super::command_for;

pub(super) fn hint(action: &LoginAction) -> String {
    match action {
        LoginAction::LogIn { server } => format!("Run `{}`.", command_for("login", server, "")),
        other => other.to_string(),
    }
}
