//! In-memory ports, and the contract suites that real stores must pass too. Not covered by the stability promise.

#![expect(missing_docs, clippy::unwrap_used, reason = "test support")]

mod clock;
mod config;
pub mod contract;
mod host;

use std::sync::Arc;

pub use clock::FakeClock;
pub use config::MemoryConfigStore;
pub use host::FakeHost;
use serde_json::{Value, json};

use crate::ports::Ports;
use crate::{JsonObject, OpenClawMcp, ServerDefinition};

/// One fake of each port, for a test to arrange and inspect.
#[derive(Default)]
pub struct World {
    pub config: Arc<MemoryConfigStore>,
    pub host: Arc<FakeHost>,
    pub clock: Arc<FakeClock>,
}

impl World {
    /// A world whose registry holds the given `mcp.servers`.
    pub fn with_servers(servers: Value) -> Self {
        let world = Self::default();
        world.config.replace(json!({"mcp": {"servers": servers}}));
        world
    }

    pub fn ports(&self) -> Ports {
        Ports::new(self.config.clone(), self.host.clone(), self.clock.clone())
    }

    pub fn mcp(&self) -> OpenClawMcp {
        OpenClawMcp::new(self.ports())
    }
}

pub fn object(value: Value) -> JsonObject {
    serde_json::from_value(value).unwrap()
}

pub fn definition(value: Value) -> ServerDefinition {
    object(value).into()
}

/// Makes a property test try the same cases on every run.
pub fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
