//! What core needs from the world: one trait a file, with the plain data that it exchanges.

mod bearer;
mod clock;
mod config;
mod endpoint;
mod host;

use std::sync::Arc;

pub use bearer::{Bearer, Challenge};
pub use clock::Clock;
pub use config::{ConfigSnapshot, ConfigStore, Position, Revision};
pub use endpoint::{Endpoint, HttpEndpoint, HttpFlavor, StdioEndpoint, TlsSettings};
pub use host::{Host, PathKind};

pub use crate::config::Locations;

/// One implementation of each port. Without an optional one, what needs it fails with `Unsupported`.
#[derive(Clone)]
#[non_exhaustive]
pub struct Ports {
    /// Where the registry is kept.
    pub config: Arc<dyn ConfigStore>,
    /// The machine's variables and files.
    pub host: Arc<dyn Host>,
    /// The time.
    pub clock: Arc<dyn Clock>,
}

impl Ports {
    /// The ports that every use needs.
    pub fn new(config: Arc<dyn ConfigStore>, host: Arc<dyn Host>, clock: Arc<dyn Clock>) -> Self {
        Self { config, host, clock }
    }
}
