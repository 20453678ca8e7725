//! Hints about a server's guards.

use openclaw_mcp_core::ports::GuardAction;

use super::command_for;

pub(super) fn hint(action: &GuardAction) -> String {
    match action {
        GuardAction::MendGuards { server } => format!(
            "Correct its entry, or clear its guards with `{}` and set them again.",
            command_for("guard", server, "--off")
        ),
        GuardAction::Pin { server } => {
            format!("Pin it with `{}`.", command_for("guard", server, "--pin"))
        }
        GuardAction::ReviewChanges { server } => format!(
            "The user can review what it offers now with `{}`.",
            command_for("guard", server, "--diff")
        ),
        GuardAction::ListHeldCalls => "See `openclaw-mcp approvals list`.".into(),
        other => other.to_string(),
    }
}
