//! Hints about a server's guards.

use openclaw_mcp_core::ports::GuardAction;

use super::command_for;

pub(super) fn hint(action: &GuardAction) -> String {
    match action {
        GuardAction::MendGuards { server } => format!(
            "Correct its entry, or clear its guards with `{}` and set them again.",
            command_for("guard", server, "--off")
        ),
        other => other.to_string(),
    }
}
