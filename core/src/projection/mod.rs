//! Definitions out to other clients, and back in.

mod client;
mod codex;
mod draft;
mod export;
mod import;
mod json_clients;
mod merge;
mod outcome;
mod portable;
mod writer;

pub use client::Client;
pub use import::{FoundConfig, ImportOptions, ImportOutcome, ImportReport, ImportedServer};
pub use outcome::{EnvironmentVariable, MergeReport, Omission, Projection, ProjectionOptions};

#[cfg(test)]
mod tests;
