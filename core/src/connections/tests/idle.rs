//! Tests that a runtime with nothing to do is not woken.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use serde_json::json;

use super::{call, tool_names};
use crate::ports::{Clock, ConfigSnapshot, ConfigStore, Revision};
use crate::testing::{FakeClock, MemoryConfigStore, World, options, pass};
use crate::{JsonObject, OpenClawMcp, Result};

const HOUR_MS: u64 = 60 * 60 * 1000;
const CONFIG_FILE: &str = "/home/user/.openclaw/openclaw.json";

#[derive(Default)]
struct CountingClock {
    inner: FakeClock,
    sleeps: AtomicUsize,
}

#[async_trait]
impl Clock for CountingClock {
    fn now(&self) -> SystemTime {
        self.inner.now()
    }

    async fn sleep(&self, duration: Duration) {
        self.sleeps.fetch_add(1, Ordering::Relaxed);
        self.inner.sleep(duration).await;
    }
}

/// A store that says that it is kept in a file.
struct StoreInFile(Arc<MemoryConfigStore>);

#[async_trait]
impl ConfigStore for StoreInFile {
    async fn load(&self) -> Result<ConfigSnapshot> {
        self.0.load().await
    }

    async fn save(&self, mcp: &JsonObject, base: &Revision) -> Result<Revision> {
        self.0.save(mcp, base).await
    }

    fn files(&self) -> Option<Vec<PathBuf>> {
        Some(vec![CONFIG_FILE.into()])
    }
}

#[tokio::test(start_paused = true)]
async fn only_a_deadline_or_an_edit_wakes_it() {
    let world = World::default();
    let config = |servers| json!({"mcp": {"sessionIdleTtlMs": 2 * HOUR_MS, "servers": servers}});
    world.config.replace(config(json!({"a": {"command": "x"}})));
    let server = world.servers.add("x", &["t"]);
    let clock = Arc::new(CountingClock::default());
    let mut ports = world.ports();
    ports.clock = clock.clone();
    ports.config = Arc::new(StoreInFile(world.config.clone()));
    let mcp = OpenClawMcp::new(ports);
    let runtime = mcp.runtime(options(json!({}))).await.unwrap();
    let background = runtime.clone();
    tokio::spawn(async move { background.run().await });
    call(&runtime, "a__t", json!({})).await.unwrap();

    pass(5000).await;
    let sleeps = clock.sleeps.load(Ordering::Relaxed);
    pass(HOUR_MS).await;
    assert_eq!(clock.sleeps.load(Ordering::Relaxed), sleeps);
    assert_eq!(server.lock().clients().len(), 1);
    pass(HOUR_MS).await;
    assert!(server.lock().clients().is_empty());

    world.config.replace(config(json!({"b": {"command": "x"}})));
    world.host.set_file(CONFIG_FILE, "edited");
    pass(1000).await;
    assert_eq!(tool_names(&runtime).await, ["b__t"]);
}
