//! The handle that callers hold. Each feature adds its methods in its own module.

use std::sync::Arc;

use crate::Result;
use crate::config::Config;
use crate::ports::{Locations, Ports};

/// The registry and everything built on it. Clones are cheap and share their ports.
#[derive(Clone)]
pub struct OpenClawMcp {
    pub(crate) ports: Arc<Ports>,
}

impl OpenClawMcp {
    /// Joins the rules to the given ports. Nothing is read or opened until it is needed.
    pub fn new(ports: Ports) -> Self {
        Self {
            ports: Arc::new(ports),
        }
    }

    /// Where OpenClaw keeps its files on this machine.
    pub fn locations(&self) -> &Locations {
        self.ports.host.locations()
    }

    /// The configuration as it is stored now, whether or not its `mcp` section is valid.
    pub(crate) async fn unchecked_config(&self) -> Result<Config> {
        Config::load(&self.ports).await
    }

    /// The configuration as it is stored now. Single servers in it may still be invalid.
    pub(crate) async fn config(&self) -> Result<Config> {
        let config = self.unchecked_config().await?;
        config.check_section().await?;
        Ok(config)
    }
}
