//! Stores in SQLite: logins in OpenClaw's database, and a registry for apps without a config file.

mod config;
mod credentials;
mod database;
mod lease;
mod machine_state;
mod own_database;

pub use config::SqliteConfigStore;
pub(crate) use credentials::SqliteCredentialStore;
pub(crate) use database::{Database, state_database};

#[cfg(test)]
mod tests;
