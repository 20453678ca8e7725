//! Actions that concern the link to a Gateway.

use std::fmt;

use super::Action;

/// An [`Action`] that concerns the link to a Gateway.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BridgeAction {
    /// Give the Gateway's token or password directly.
    GiveSecret,
}

impl fmt::Display for BridgeAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::GiveSecret => f.write_str("Mend that, or give the token or password directly."),
        }
    }
}

impl From<BridgeAction> for Action {
    fn from(action: BridgeAction) -> Self {
        Self::Bridge(action)
    }
}
