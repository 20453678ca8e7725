//! The options and the results of an import.

use serde::{Deserialize, Serialize};

use crate::definition::ServerDefinition;
use crate::projection::Client;

/// What to import, and how.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ImportOptions {
    /// Reads this file in place of the client's usual ones.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub file: Option<String>,
    /// Only these servers. Empty means all.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub only: Vec<String>,
    /// Replaces a different server of the same name.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub overwrite: bool,
    /// Saves nothing.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub dry_run: bool,
}

/// What became of one server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum ImportOutcome {
    /// The registry had no server of this name.
    Added,
    /// It took the place of another.
    Replaced,
    /// The registry has it already.
    Unchanged,
    /// It was left out, for the reason in its notes.
    Skipped,
}

/// One server of the other client.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ImportedServer {
    /// Its name.
    pub name: String,
    /// What became of it.
    pub outcome: ImportOutcome,
    /// Its translation, with secrets masked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition: Option<ServerDefinition>,
    /// Why it was skipped, or what did not carry over.
    pub notes: Vec<String>,
}

/// The outcome of an import.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ImportReport {
    /// Where the registry is kept.
    pub path: String,
    /// The files that were read.
    pub files: Vec<String>,
    /// The servers in them.
    pub servers: Vec<ImportedServer>,
}

/// The files of a client that is set up on this machine.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct FoundConfig {
    /// The client.
    pub client: Client,
    /// Its files.
    pub files: Vec<String>,
    /// The names of its servers.
    pub servers: Vec<String>,
    /// Why they cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}
