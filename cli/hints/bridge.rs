//! Hints about the link to a Gateway.

use openclaw_mcp_core::ports::BridgeAction;

pub(super) fn hint(action: &BridgeAction) -> String {
    let hint = match action {
        BridgeAction::GiveSecret => {
            "Mend that, or pass the secret with --token-file or --password-file."
        }
        BridgeAction::CorrectSecret => {
            "Give the Gateway's secret with --token-file or --password-file, and start again. \
             With --url, no other source is used."
        }
        BridgeAction::ShowAllApprovals => "To see them, start the bridge with --all-approvals.",
        BridgeAction::ShowApprovalsInsteadOfReadOnly => {
            "To see them all, start it with --all-approvals in place of --read-only."
        }
        BridgeAction::ConsiderAllApprovals => {
            "The approvals that an agent's turn raises need `serve --all-approvals`."
        }
        other => return other.to_string(),
    };
    hint.into()
}
