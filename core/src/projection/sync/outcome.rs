//! The options and the results of a sync.

use serde::{Deserialize, Serialize};

use crate::projection::{Client, Omission};

/// Whether a sync changes anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum SyncMode {
    /// Write the files, and remember the choice.
    #[default]
    Write,
    /// Report what `Write` would do, with a diff.
    DryRun,
    /// Compare the files with the registry. Options that choose nothing mean the remembered choice.
    Check,
}

/// Which files to bring in step with the registry, and what they get.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct SyncOptions {
    /// The clients. Empty means every file that was synced before, each with its remembered choice.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub clients: Vec<Client>,
    /// Only the servers of these groups. Empty means all servers.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub groups: Vec<String>,
    /// The agent that Codex runs as, for servers with `codex.agents`.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub agent: Option<String>,
    /// Writes one entry that runs the proxy, in place of the servers.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub via_proxy: bool,
    /// Writes secrets out where no reference can stand for them. Never in a project's file.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub reveal: bool,
    /// Writes the file of the project in this directory, with no secret and no path of this machine.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub project: Option<String>,
    /// Writes this file in place of the usual one.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub file: Option<String>,
    /// The path of `openclaw-mcp`. If unset, it is the remembered one, or else that plain name.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub proxy_program: Option<String>,
    /// Takes our entries out, and forgets the choice.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub remove: bool,
    /// Whether to write.
    pub mode: SyncMode,
}

/// What becomes of one entry of a client's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum SyncOutcome {
    /// The file lacked it.
    Added,
    /// We wrote it, and the registry has changed.
    Updated,
    /// We wrote it, and the client should no longer have it.
    Removed,
    /// We wrote it, and it is right.
    Unchanged,
    /// We wrote it and someone has changed it, so it stays as it is.
    KeptChanged,
    /// We did not write it, so it stays as it is.
    KeptOwn,
}

/// One entry of a client's file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SyncedEntry {
    /// Its name.
    pub name: String,
    /// What becomes of it.
    pub outcome: SyncOutcome,
    /// Whether it is kept although the registry has other settings under that name.
    pub conflicts: bool,
}

impl SyncedEntry {
    /// Whether the file, as it was found, does not match the registry here.
    pub fn has_drift(&self) -> bool {
        use SyncOutcome::{Added, Removed, Updated};
        self.conflicts || matches!(self.outcome, Added | Updated | Removed)
    }
}

/// What a sync did to one file, or would do.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SyncedFile {
    /// The client.
    pub client: Client,
    /// The file.
    pub path: String,
    /// Its entries, before and after.
    pub entries: Vec<SyncedEntry>,
    /// What the client does not get.
    pub omissions: Vec<Omission>,
    /// What else the user should know, a sentence each.
    pub warnings: Vec<String>,
    /// For a dry run, the entries that change, as a diff with secrets masked.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub diff: Option<String>,
    /// Why this file could not be synced. The other files are synced all the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub problem: Option<String>,
}

impl SyncedFile {
    pub(super) fn new(client: Client, path: &std::path::Path) -> Self {
        Self {
            client,
            path: path.display().to_string(),
            entries: Vec::new(),
            omissions: Vec::new(),
            warnings: Vec::new(),
            diff: None,
            problem: None,
        }
    }

    /// Whether the file, as it was found, does not match the registry.
    pub fn has_drift(&self) -> bool {
        self.entries.iter().any(SyncedEntry::has_drift)
    }
}

/// The outcome of a sync.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SyncReport {
    /// The files. It is empty if no client was named and none is remembered.
    pub files: Vec<SyncedFile>,
}
