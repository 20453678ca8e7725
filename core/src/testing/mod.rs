//! In-memory ports, and the contract suites that real stores must pass too.
//! Not covered by the stability promise.

#![expect(missing_docs, clippy::unwrap_used, reason = "test support")]

mod activity;
mod catalogs;
mod clock;
mod config;
pub mod contract;
mod credentials;
mod gateway;
mod guards;
mod history;
mod host;
mod index;
mod oauth;
mod servers;
mod sync;

use std::sync::Arc;

pub use activity::{MemoryActivityStore, printed_line};
pub use catalogs::MemoryCatalogStore;
pub use clock::FakeClock;
pub use config::MemoryConfigStore;
pub use credentials::MemoryCredentialStore;
pub use gateway::{FakeGateway, Inbound};
pub use guards::{MemoryApprovalStore, MemoryPinStore};
pub use history::MemoryHistoryStore;
pub use host::{FakeCommand, FakeHost};
pub use index::FakeIndex;
pub use oauth::FakeProvider;
use serde_json::{Value, json};
pub use servers::{FakeServer, FakeServers};
pub use sync::MemorySyncStore;

use crate::ports::Ports;
use crate::{JsonObject, OpenClawMcp, ServerDefinition};

/// One fake of each port, for a test to arrange and inspect.
#[derive(Default)]
pub struct World {
    pub config: Arc<MemoryConfigStore>,
    pub history: Arc<MemoryHistoryStore>,
    pub index: Arc<FakeIndex>,
    pub host: Arc<FakeHost>,
    pub clock: Arc<FakeClock>,
    pub servers: Arc<FakeServers>,
    pub catalogs: Arc<MemoryCatalogStore>,
    pub activity: Arc<MemoryActivityStore>,
    pub credentials: Arc<MemoryCredentialStore>,
    pub sync: Arc<MemorySyncStore>,
    pub provider: Arc<FakeProvider>,
    pub gateway: FakeGateway,
    pub pins: Arc<MemoryPinStore>,
    pub approvals: Arc<MemoryApprovalStore>,
}

impl World {
    /// A world whose registry holds the given `mcp.servers`.
    pub fn with_servers(servers: Value) -> Self {
        let world = Self::default();
        world.config.replace(json!({"mcp": {"servers": servers}}));
        world
    }

    pub fn ports(&self) -> Ports {
        Ports {
            history: Some(self.history.clone()),
            index: Some(self.index.clone()),
            transport: Some(self.servers.clone()),
            catalogs: Some(self.catalogs.clone()),
            activity: Some(self.activity.clone()),
            credentials: Some(self.credentials.clone()),
            sync: Some(self.sync.clone()),
            oauth: Some(self.provider.clone()),
            gateway: Some(Arc::new(self.gateway.clone())),
            pins: Some(self.pins.clone()),
            approvals: Some(self.approvals.clone()),
            chat_approver: Some(crate::chat_approver),
            ..Ports::new(self.config.clone(), self.host.clone(), self.clock.clone())
        }
    }

    /// `mcp.servers` as saved.
    pub fn saved(&self) -> Value {
        self.config.document()["mcp"]["servers"].take()
    }

    pub fn mcp(&self) -> OpenClawMcp {
        OpenClawMcp::new(self.ports())
    }
}

pub fn object(value: Value) -> JsonObject {
    serde_json::from_value(value).unwrap()
}

/// Options of any kind, from their JSON.
pub fn options<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

/// Asserts that the call failed, and that its message, issues or hint hold the text.
#[track_caller]
pub fn assert_fails<T>(outcome: crate::Result<T>, text: &str) {
    let advice = outcome.err().map(|error| error.with_advice());
    assert!(
        advice.as_ref().is_some_and(|advice| advice.contains(text)),
        "expected {text:?}, got {advice:?}"
    );
}

/// Lets time pass. Under `start_paused` that takes none.
pub async fn pass(milliseconds: u64) {
    tokio::time::sleep(std::time::Duration::from_millis(milliseconds)).await;
}

pub fn definition(value: Value) -> ServerDefinition {
    object(value).into()
}

/// A sandbox with an open network, which lets a process read these paths and no others.
pub fn sandbox_with(readable: Vec<std::path::PathBuf>) -> crate::ports::Sandbox {
    crate::ports::Sandbox {
        readable,
        writable: Vec::new(),
        home: "/no-home".into(),
        network: crate::ports::NetworkAccess::Open,
    }
}

/// Makes a property test try the same cases on every run.
pub fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
