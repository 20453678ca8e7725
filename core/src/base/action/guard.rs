//! Actions that concern a server's guards.

use std::fmt;

use super::Action;

/// An [`Action`] that concerns a server's guards.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GuardAction {
    /// Correct guards that cannot be read, or clear them and set them again.
    MendGuards {
        /// The server's key.
        server: String,
    },
}

impl fmt::Display for GuardAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MendGuards { server } => write!(
                f,
                "Correct the entry of \"{server}\", or clear its guards and set them again."
            ),
        }
    }
}

impl From<GuardAction> for Action {
    fn from(action: GuardAction) -> Self {
        Self::Guard(action)
    }
}
