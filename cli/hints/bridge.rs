//! Hints about the link to a Gateway.

use openclaw_mcp_core::ports::BridgeAction;

pub(super) fn hint(action: &BridgeAction) -> String {
    match action {
        BridgeAction::GiveSecret => {
            "Mend that, or pass the secret with --token-file or --password-file.".into()
        }
        other => other.to_string(),
    }
}
