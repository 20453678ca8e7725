//! Actions that concern the link to a Gateway.

use std::fmt;

use super::Action;

/// An [`Action`] that concerns the link to a Gateway.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BridgeAction {
    /// Give the Gateway's token or password directly, since the config's cannot be resolved.
    GiveSecret,
    /// Give another token or password, since the Gateway refused this one.
    CorrectSecret,
    /// Start the bridge with all approvals, to see those that are hidden.
    ShowAllApprovals,
    /// Start the bridge with all approvals, and no longer read-only.
    ShowApprovalsInsteadOfReadOnly,
    /// Know, before starting a bridge, that an agent's approvals need the admin scope.
    ConsiderAllApprovals,
}

impl fmt::Display for BridgeAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::GiveSecret => "Mend that, or give the token or password directly.",
            Self::CorrectSecret => {
                "Give the Gateway's token or password, and start again. \
                 When a URL is given, no other source of secrets is used."
            }
            Self::ShowAllApprovals => "To see them, start the bridge with all approvals.",
            Self::ShowApprovalsInsteadOfReadOnly => {
                "To see them all, start it with all approvals, and not read-only."
            }
            Self::ConsiderAllApprovals => {
                "The approvals that an agent's turn raises need a bridge with all approvals."
            }
        })
    }
}

impl From<BridgeAction> for Action {
    fn from(action: BridgeAction) -> Self {
        Self::Bridge(action)
    }
}
