//! Whether an HTTP server still knows our session.
//!
//! The specification asks for status 404 when a session is lost, but servers report it under any
//! status and in any words. So most failures only raise a doubt, and a `ping` before the next
//! request settles it. A tool's own error then costs no session, and a lost one costs one call.

use std::sync::atomic::{AtomicBool, Ordering};

use openclaw_mcp_core::RawJson;
use openclaw_mcp_core::ports::RpcError;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

/// A longer result is a tool's own, and is not searched for the report of a lost session.
const LONGEST_REPORT_BYTES: usize = 2048;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolResult {
    is_error: bool,
}

/// What is known about one session.
#[derive(Default)]
pub(super) struct SessionStatus {
    is_doubted: AtomicBool,
    /// Fires once the session is lost.
    pub lost: CancellationToken,
}

impl SessionStatus {
    pub(super) fn doubt(&self) {
        self.is_doubted.store(true, Ordering::Relaxed);
    }

    pub(super) fn clear_doubt(&self) {
        self.is_doubted.store(false, Ordering::Relaxed);
    }

    pub(super) fn is_doubted(&self) -> bool {
        self.is_doubted.load(Ordering::Relaxed)
    }

    pub(super) fn mark_lost(&self) {
        if !self.is_lost() {
            self.lost.cancel();
            tracing::info!("the server no longer knows the session");
        }
    }

    pub(super) fn is_lost(&self) -> bool {
        self.lost.is_cancelled()
    }
}

/// Whether the error could be the server's way to say that it has lost the session.
pub(super) fn may_report_lost_session(error: &RpcError) -> bool {
    error.code != RpcError::METHOD_NOT_FOUND || mentions_session(&error.message)
}

/// Whether the result is a tool's failure that speaks of a session.
pub(super) fn is_failure_about_session(result: &RawJson) -> bool {
    result.as_str().len() <= LONGEST_REPORT_BYTES
        && mentions_session(result.as_str())
        && result
            .parse::<ToolResult>()
            .is_some_and(|result| result.is_error)
}

/// Whether a server's message speaks of a session, or of a handshake that it has not seen.
pub(super) fn mentions_session(message: &str) -> bool {
    let message = message.to_ascii_lowercase();
    message.contains("session") || message.contains("initializ")
}
