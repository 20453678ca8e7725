//! What every implementation of a store port must do. Each suite takes an empty store.

mod config;

pub use config::config_store;
