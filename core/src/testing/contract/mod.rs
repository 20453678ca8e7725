//! What every implementation of a port must do. Its fake and its adapters run the same suite.

mod activity;
mod catalogs;
mod clock;
mod config;
mod credentials;
mod gateway;
mod guards;
mod hints;
mod history;
mod host;
mod index;
mod mcp;
mod oauth;
mod sync;

pub use activity::activity_store;
pub use catalogs::catalog_store;
pub use clock::clock;
pub use config::config_store;
pub use credentials::credential_store;
pub use gateway::{GatewayPeer, gateway_transport};
pub use guards::{approval_store, held_call, pin_store};
pub use hints::hints;
pub use history::history_store;
pub use host::{HOST_VARIABLE, host};
pub use index::index_client;
pub use mcp::{ServerAddress, mcp_transport};
pub use oauth::oauth_provider;
pub use sync::sync_store;
