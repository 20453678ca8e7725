//! Actions that concern a server's definition or its connection.

use std::fmt;

use super::Action;

/// An [`Action`] that concerns a server's definition or its connection.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServerAction {
    /// Enable a disabled server.
    Enable {
        /// The server's key in `mcp.servers`.
        server: String,
    },
}

impl fmt::Display for ServerAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Enable { server } => write!(f, "Enable \"{server}\"."),
        }
    }
}

impl From<ServerAction> for Action {
    fn from(action: ServerAction) -> Self {
        Self::Server(action)
    }
}
