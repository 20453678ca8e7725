//! What every implementation of a store port must do. Each suite takes an empty store.

mod config;
mod credentials;

pub use config::config_store;
pub use credentials::credential_store;
