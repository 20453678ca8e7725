//! Hints about another client's config.

use openclaw_mcp_core::ports::ClientAction;

pub(super) fn hint(action: &ClientAction) -> String {
    match action {
        ClientAction::ExportViaProxy => "With --via-proxy, the client gets it whole.".into(),
        other => other.to_string(),
    }
}
