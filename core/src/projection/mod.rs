//! Exports the registry to other clients, and imports their servers.
//!
//! Only the files in `clients/` know a particular client. The rest asks its [`profile::Profile`].

mod client;
mod clients;
mod document;
mod draft;
mod export;
mod folders;
mod import;
mod json_entry;
mod merge;
mod outcome;
mod portable;
mod profile;
mod proxy_entry;
mod text;
mod writer;

pub use client::Client;
pub use import::{FoundConfig, ImportOptions, ImportOutcome, ImportReport, ImportedServer};
pub use outcome::{EnvironmentVariable, MergeReport, Omission, Projection, ProjectionOptions};

#[cfg(test)]
mod tests;
