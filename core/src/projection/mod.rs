//! Exports the registry to other clients, keeps them in step with it, and imports their servers.
//!
//! Only the files in `clients/` know a particular client. The rest asks its [`profile::Profile`].

mod client;
mod client_file;
mod clients;
mod document;
mod draft;
mod export;
mod folders;
mod import;
mod json_entry;
mod merge;
mod merged_entry;
mod outcome;
mod pasted;
mod portable;
mod profile;
mod project_file;
mod proxy_entry;
mod shell;
mod sync;
mod text;
mod toml_text;
mod writer;

pub use client::Client;
use import::snippet::read_snippet;
pub use import::{FoundConfig, ImportOptions, ImportOutcome, ImportReport, ImportedServer};
pub use outcome::{
    EnvironmentVariable, MergeReport, MergedEntry, Omission, Projection, ProjectionOptions,
};
pub use pasted::SnippetOptions;
pub use sync::{
    RememberedFile, SyncMode, SyncOptions, SyncOutcome, SyncReport, SyncedEntry, SyncedFile,
};

#[cfg(test)]
mod tests;
