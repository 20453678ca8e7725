//! What protects the user from a server: questions before a call, pins, and the sandbox.

mod approvals;
mod ask;
mod chat_question;
mod elicitation;
mod offer;
mod pin;
mod pin_changes;
mod question_text;
pub(crate) mod sandbox;

pub(crate) use ask::{ANSWER_TIMEOUT, Hold, holds, matches};
pub(crate) use elicitation::ElicitationApprover;
pub(crate) use offer::Offer;
pub(crate) use pin::Pin;
pub(crate) use pin_changes::visible_diff;
pub use pin_changes::{PinChange, PinChangeKind};
pub(crate) use question_text::visible;

/// What a user has to know about every guard.
pub(crate) const LIMIT_OF_GUARDS: &str = "Guards hold only on the way through openclaw-mcp. \
    OpenClaw's own agent reads the entry directly, and passes none of them.";

#[cfg(test)]
mod tests;
