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
    /// Pin what a server offers.
    Pin {
        /// The server's key.
        server: String,
    },
    /// See how a server differs from its pin, and accept that.
    ReviewChanges {
        /// The server's key.
        server: String,
    },
    /// See the calls that wait for a decision.
    ListHeldCalls,
    /// Have OpenClaw's own agent reach a guarded server through the proxy.
    SendAgentThroughProxy,
}

impl fmt::Display for GuardAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MendGuards { server } => write!(
                f,
                "Correct the entry of \"{server}\", or clear its guards and set them again."
            ),
            Self::Pin { server } => write!(f, "Pin \"{server}\" first."),
            Self::ReviewChanges { server } => write!(
                f,
                "The user can review what \"{server}\" offers now, and accept it."
            ),
            Self::ListHeldCalls => f.write_str("See the calls that wait for a decision."),
            Self::SendAgentThroughProxy => f.write_str(
                "To guard its calls too, send it through the proxy, or install our plugin in OpenClaw.",
            ),
        }
    }
}

impl From<GuardAction> for Action {
    fn from(action: GuardAction) -> Self {
        Self::Guard(action)
    }
}
