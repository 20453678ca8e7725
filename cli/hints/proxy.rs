//! Hints about the proxy.

use openclaw_mcp_core::ports::ProxyAction;

pub(super) fn hint(action: &ProxyAction) -> String {
    match action {
        ProxyAction::ChooseOneServer => "Choose one with --servers NAME.".into(),
        other => other.to_string(),
    }
}
