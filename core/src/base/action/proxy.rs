//! Actions that concern the proxy.

use std::fmt;

use super::Action;

/// An [`Action`] that concerns the proxy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProxyAction {
    /// Limit the proxy to one server.
    ChooseOneServer,
}

impl fmt::Display for ProxyAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ChooseOneServer => f.write_str("Choose one server."),
        }
    }
}

impl From<ProxyAction> for Action {
    fn from(action: ProxyAction) -> Self {
        Self::Proxy(action)
    }
}
