//! Actions that concern another client's config.

use std::fmt;

use super::Action;

/// An [`Action`] that concerns another client's config.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientAction {
    /// Give the client the proxy in place of the servers.
    ExportViaProxy,
}

impl fmt::Display for ClientAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ExportViaProxy => f.write_str("Through the proxy, the client gets it whole."),
        }
    }
}

impl From<ClientAction> for Action {
    fn from(action: ClientAction) -> Self {
        Self::Client(action)
    }
}
