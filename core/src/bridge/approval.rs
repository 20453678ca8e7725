//! An approval that waits for a decision, as a bridge's callers see it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Who asks for an approval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum ApprovalKind {
    /// The agent, to run a command.
    Exec,
    /// A plugin.
    Plugin,
}

/// The answer to an approval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum Decision {
    /// Yes, this time.
    AllowOnce,
    /// Yes, from now on.
    AllowAlways,
    /// No.
    Deny,
}

/// One open approval.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct Approval {
    /// Who asks.
    pub kind: ApprovalKind,
    /// Its id.
    pub id: String,
    /// What is asked, with the `allowedDecisions`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Value>,
    /// When it was opened, in milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created_at_ms: Option<u64>,
    /// When it expires.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at_ms: Option<u64>,
}

/// The open approvals, oldest first.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct OpenApprovals {
    /// Those that this bridge may see.
    pub approvals: Vec<Approval>,
    /// Says how to see the others, if some may be hidden.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}
