//! The plumbing that the Node binding shares with those for Swift and Kotlin.

mod logs;
mod server;
mod streams;

use openclaw_mcp_core::Error;
use openclaw_mcp_core::ports::ApprovalAnswer;

pub use logs::{LogSink, log_warning, set_logger};
pub use server::HostedServer;
pub use streams::HostStreams;
pub use tracing::Level;

/// The answer of a host's approver that has failed. Asking elsewhere could let a call run that the
/// host meant to refuse.
pub fn approval_failed(cause: &Error) -> ApprovalAnswer {
    tracing::warn!(%cause, "denied a call, since the host's approver failed");
    ApprovalAnswer::Deny
}
