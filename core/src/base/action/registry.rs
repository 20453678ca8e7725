//! Actions that concern an edit of the registry, or a finding of `doctor`.

use std::fmt;

use super::Action;

/// An [`Action`] that concerns an edit of the registry, or a finding of `doctor`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegistryAction {
    /// Turn MCP Apps off.
    DisableApps,
}

impl fmt::Display for RegistryAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DisableApps => f.write_str("Unless you trust every server, turn Apps off."),
        }
    }
}

impl From<RegistryAction> for Action {
    fn from(action: RegistryAction) -> Self {
        Self::Registry(action)
    }
}
