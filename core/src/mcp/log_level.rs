//! The levels of MCP's log messages.

use serde::{Deserialize, Serialize};

use crate::RawObject;

/// How much a log message matters, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the levels of RFC 5424")]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum LogLevel {
    Debug,
    Info,
    Notice,
    Warning,
    Error,
    Critical,
    Alert,
    Emergency,
}

impl LogLevel {
    /// Whether the log message with these `params` has this level or a higher one, or none.
    pub(crate) fn admits(self, params: &RawObject) -> bool {
        let level = params.get::<Self>("level");
        level.is_none_or(|level| level >= self)
    }
}
