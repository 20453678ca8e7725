//! Actions that concern an OAuth login.

use std::fmt;

use super::Action;

/// An [`Action`] that concerns an OAuth login.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoginAction {
    /// Log in to a server.
    LogIn {
        /// The server's key in `mcp.servers`.
        server: String,
    },
}

impl fmt::Display for LoginAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LogIn { server } => write!(f, "Log in to \"{server}\"."),
        }
    }
}

impl From<LoginAction> for Action {
    fn from(action: LoginAction) -> Self {
        Self::Login(action)
    }
}
