//! One problem or remark in the report of `doctor`.

use serde::Serialize;

use crate::base::error::Error;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum Severity {
    /// The server cannot be used, or OpenClaw rejects the file.
    Error,
    /// It works, but probably not as meant, or not safely.
    Warning,
    /// Good to know.
    Info,
}

/// A problem or a remark. Its text holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct Finding {
    /// How much it matters.
    pub level: Severity,
    /// What was found.
    pub message: String,
    /// What mends it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Finding {
    pub(crate) fn new(level: Severity, message: impl Into<String>) -> Self {
        Self {
            level,
            message: message.into(),
            hint: None,
        }
    }

    pub(crate) fn of_error(level: Severity, error: &Error) -> Self {
        Self {
            level,
            message: error.message().into(),
            hint: error.hint().map(Into::into),
        }
    }

    pub(crate) fn with_hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.level == Severity::Error
    }
}
