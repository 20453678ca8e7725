//! The one error type, which each front end maps once.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The result of every call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for a program to branch on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum ErrorKind {
    /// An argument or a definition that the caller gave is wrong.
    InvalidInput,
    /// The stored configuration is damaged or breaks the schema.
    InvalidConfig,
    /// The server, tool, conversation or file does not exist.
    NotFound,
    /// The name is taken.
    AlreadyExists,
    /// Someone else changed the data first, or holds it.
    Conflict,
    /// A login, a pairing or a correct secret is needed.
    Unauthorized,
    /// A filter, a scope or a read-only setting rules it out.
    Forbidden,
    /// The peer cannot be started or reached, or went away.
    Unavailable,
    /// A deadline passed.
    Timeout,
    /// The caller gave up.
    Cancelled,
    /// The peer answered with an error or broke its protocol.
    Protocol,
    /// An input is past a stated limit.
    LimitExceeded,
    /// A file or database cannot be read or written.
    Storage,
    /// This build or host lacks the ability.
    Unsupported,
}

/// One fault in the configuration.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ConfigIssue {
    /// The dotted path of the value, or `<root>` for a fault of syntax or of an include.
    pub path: String,
    /// What is wrong with it.
    pub message: String,
    /// The file that holds it, if known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Its line in that file, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

impl ConfigIssue {
    /// A fault of a whole file rather than of one value.
    pub fn in_file(file: impl Into<String>, line: Option<u32>, message: impl Into<String>) -> Self {
        Self {
            path: "<root>".into(),
            message: message.into(),
            file: Some(file.into()),
            line,
        }
    }
}

impl fmt::Display for ConfigIssue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, _) => {}
        }
        if self.path != "<root>" {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)
    }
}

/// A failure, with the way out where there is one. Its text holds no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    issues: Vec<ConfigIssue>,
}

impl Error {
    /// An error whose message is a sentence that names the thing at fault.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            hint: None,
            issues: Vec::new(),
        }
    }

    /// Adds what the user can do about it.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Adds the faults in the configuration that caused it.
    #[must_use]
    pub fn with_issues(mut self, issues: Vec<ConfigIssue>) -> Self {
        self.issues = issues;
        self
    }

    /// The kind of failure, for a program to branch on.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The sentence that describes the failure.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do next.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// The faults in the configuration, if those are the cause.
    pub fn issues(&self) -> &[ConfigIssue] {
        &self.issues
    }

    /// The message, the issues and the hint as one text, for a reader who gets nothing else.
    pub fn with_advice(&self) -> String {
        match &self.hint {
            Some(hint) => format!("{self} {hint}"),
            None => self.to_string(),
        }
    }

    pub(crate) fn map_message(self, rewrite: impl FnOnce(&str) -> String) -> Self {
        Self {
            message: rewrite(&self.message),
            ..self
        }
    }

    pub(crate) fn unsupported(ability: &str) -> Self {
        Self::new(
            ErrorKind::Unsupported,
            format!("This build or host has no support for {ability}."),
        )
    }

    pub(crate) fn invalid_input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        for issue in &self.issues {
            write!(f, "\n  {issue}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
