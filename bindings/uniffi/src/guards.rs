//! Guards, the calls that they hold, and the record of calls.

use std::sync::Arc;

use openclaw_mcp_core::ports::{ApprovalAnswer, HeldCall};
use openclaw_mcp_core::{
    ActivityQuery, ActivityRecord, GuardChange, GuardReport, Guards, LogLine, LogQuery, PinChange,
    PinReview,
};

use crate::{Cancellation, OpenClawMcp, Result, forward};

#[uniffi::export]
impl OpenClawMcp {
    /// The guards of a saved server.
    pub async fn guards(&self, name: String) -> Result<GuardReport> {
        forward!(mcp = self.inner => mcp.guards(&name).await)
    }

    /// Changes the guards of a saved server.
    pub async fn change_guards(&self, name: String, change: GuardChange) -> Result<GuardReport> {
        forward!(mcp = self.inner => mcp.change_guards(&name, &change).await)
    }

    /// Connects to a pinned server, and says how it differs from its pin.
    #[uniffi::method(default(cancellation = None))]
    pub async fn pin_changes(
        &self,
        name: String,
        cancellation: Option<Arc<Cancellation>>,
    ) -> Result<Vec<PinChange>> {
        forward!(cancellation, mcp = self.inner => mcp.pin_changes(&name).await)
    }

    /// Pins what a pinned server offers now, and gives the changes.
    pub async fn accept_pin_changes(&self, name: String) -> Result<Vec<PinChange>> {
        forward!(mcp = self.inner => mcp.accept_pin_changes(&name).await)
    }

    /// Changes a server's guards, and fails with a conflict unless they are still those seen.
    pub async fn change_seen_guards(
        &self,
        name: String,
        change: GuardChange,
        seen: Option<Guards>,
    ) -> Result<GuardReport> {
        forward!(mcp = self.inner => mcp.change_seen_guards(&name, &change, seen.as_ref()).await)
    }

    /// How a pinned server differs from its pin, with a digest that accepts just that.
    pub async fn review_pin(&self, name: String) -> Result<PinReview> {
        forward!(mcp = self.inner => mcp.review_pin(&name).await)
    }

    /// Pins what a review showed. Fails with a conflict if the server has changed since.
    pub async fn accept_pin_review(&self, name: String, digest: String) -> Result<Vec<PinChange>> {
        forward!(mcp = self.inner => mcp.accept_pin_review(&name, &digest).await)
    }

    /// The calls of all processes that wait because nobody could be asked, oldest first.
    pub async fn held_calls(&self) -> Result<Vec<HeldCall>> {
        forward!(mcp = self.inner => mcp.held_calls().await)
    }

    /// Allows or refuses one of the held calls.
    pub async fn answer_held_call(&self, id: String, answer: ApprovalAnswer) -> Result<HeldCall> {
        forward!(mcp = self.inner => mcp.answer_held_call(&id, answer).await)
    }

    /// The recorded tool calls and decisions of all processes, oldest first.
    #[uniffi::method(default(query = None))]
    pub async fn activity(&self, query: Option<ActivityQuery>) -> Result<Vec<ActivityRecord>> {
        forward!(mcp = self.inner => mcp.activity(&query.unwrap_or_default()).await)
    }

    /// What the processes of servers have printed, without secrets and oldest first.
    #[uniffi::method(default(query = None))]
    pub async fn server_logs(&self, query: Option<LogQuery>) -> Result<Vec<LogLine>> {
        forward!(mcp = self.inner => mcp.server_logs(&query.unwrap_or_default()).await)
    }

    /// Waits until the calls and logs so far are written, as closing a runtime does.
    pub async fn flush_records(&self) -> Result<()> {
        forward!(mcp = self.inner => {
            mcp.flush_records().await;
            Ok(())
        })
    }
}
