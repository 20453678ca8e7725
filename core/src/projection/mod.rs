//! Definitions out to other clients, and back in.

mod client;
mod codex;
mod export;
mod import;
mod json_clients;
mod merge;
mod portable;
mod writer;

pub use client::Client;
pub use export::{EnvironmentVariable, Omission, Projection, ProjectionOptions};
pub use import::{FoundConfig, ImportOptions, ImportOutcome, ImportReport, ImportedServer};

#[cfg(test)]
mod tests;
