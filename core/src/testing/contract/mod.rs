//! What every implementation of a port must do. Its fake and its adapters run the same suite.

mod clock;
mod config;
mod credentials;
mod host;

pub use clock::clock;
pub use config::config_store;
pub use credentials::credential_store;
pub use host::{HOST_VARIABLE, host};
