//! Who decides whether a held call runs, and where it waits when nobody can be asked directly.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::Ports;
use crate::{RawJson, Result};

/// A tool call that waits for a person's decision. A client or a server chose all of its texts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct HeldCall {
    /// Names this one call, in letters and digits.
    pub id: String,
    /// The name that the client gave itself.
    pub client: String,
    /// The server's key in `mcp.servers`.
    pub server: String,
    /// The server's own name for the tool.
    pub tool: String,
    /// The exact arguments.
    pub arguments: RawJson,
    /// When the call is refused for lack of an answer, in milliseconds since 1970.
    pub expires_at: u64,
}

/// A person's decision about one held call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum ApprovalAnswer {
    /// Run it, this once.
    Allow,
    /// Do not run it.
    Deny,
}

/// Puts a held call to a person.
#[async_trait]
pub trait Approver: Send + Sync {
    /// Shows the call, and gives the person's answer.
    ///
    /// An error means that nobody can be asked this way, and the next way is tried. The future is
    /// dropped if the call expires, is cancelled, or is decided elsewhere.
    async fn ask(&self, call: &HeldCall) -> Result<ApprovalAnswer>;

    /// Takes back a question in a chat that was decided elsewhere, or not at all.
    ///
    /// `outcome` says whether the call runs. Only a chat's approver is told this.
    async fn withdraw(&self, _call: &HeldCall, _outcome: ApprovalAnswer) {}
}

/// Makes the approver of one held call, from the ports of the runtime that holds it.
pub type NewApprover = fn(&Arc<Ports>) -> Arc<dyn Approver>;

/// The held calls that any process of this user can answer.
#[async_trait]
pub trait ApprovalStore: Send + Sync {
    /// Lists the call until it is answered, the handle is dropped, or this process ends.
    async fn add(&self, call: &HeldCall) -> Result<Box<dyn WaitingCall>>;

    /// The calls that wait for an answer, in any order.
    async fn waiting(&self) -> Result<Vec<HeldCall>>;

    /// Answers a call. Returns false if it does not wait, so only the first answer counts.
    async fn answer(&self, id: &str, answer: ApprovalAnswer) -> Result<bool>;
}

/// One call in an [`ApprovalStore`].
#[async_trait]
pub trait WaitingCall: Send + Sync {
    /// Returns once the call is answered. Fails if it has been removed from the store.
    async fn answered(&self) -> Result<ApprovalAnswer>;

    /// Takes no answer from now on. Returns the one that came before, if any did.
    async fn close(&self) -> Option<ApprovalAnswer>;
}
