//! Stores in SQLite: logins in OpenClaw's database, what we record in our own, and an app's registry.

mod activity;
mod batch_queue;
mod catalogs;
mod config;
mod credentials;
mod database;
mod history;
mod lease;
mod machine_state;
mod optional_database;
mod own_database;
mod pins;
mod sync;

pub(crate) use activity::SqliteActivityStore;
pub(crate) use catalogs::SqliteCatalogStore;
pub use config::SqliteConfigStore;
pub(crate) use credentials::SqliteCredentialStore;
pub(crate) use database::{Database, state_database};
pub(crate) use history::SqliteHistoryStore;
pub(crate) use optional_database::OptionalDatabase;
pub(crate) use pins::SqlitePinStore;
pub(crate) use sync::SqliteSyncStore;

#[cfg(test)]
mod tests;
