//! SQLite: OpenClaw's own credential rows and leases, and a config store for apps that have no file.

mod config;
mod credentials;
mod database;
mod lease;

pub use config::SqliteConfigStore;
pub(crate) use credentials::SqliteCredentialStore;
pub(crate) use database::{Database, state_database};

#[cfg(test)]
mod tests;
