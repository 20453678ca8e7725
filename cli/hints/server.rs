//! Hints about a server's definition or its connection.

use openclaw_mcp_core::ports::ServerAction;

use super::command_for;

pub(super) fn hint(action: &ServerAction) -> String {
    match action {
        ServerAction::Enable { server } => format!(
            "Enable it with `{}`.",
            command_for("configure", server, "--enable")
        ),
        other => other.to_string(),
    }
}
