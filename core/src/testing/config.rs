//! A config store in memory.

use async_trait::async_trait;
use serde_json::Value;

use super::object;
use crate::base::sync::Guarded;
use crate::ports::{ConfigSnapshot, ConfigStore, Revision};
use crate::{Error, ErrorKind, JsonObject, Result};

#[derive(Default)]
pub struct MemoryConfigStore {
    state: Guarded<State>,
}

#[derive(Clone, Default)]
struct State {
    document: JsonObject,
    changes: u64,
}

impl State {
    fn revision(&self) -> Revision {
        Revision(self.changes.to_string())
    }
}

impl MemoryConfigStore {
    /// Replaces the whole document, as another program would.
    pub fn replace(&self, document: Value) {
        let mut state = self.state.lock();
        state.document = object(document);
        state.changes += 1;
    }

    pub fn document(&self) -> Value {
        self.state.lock().document.clone().into()
    }
}

#[async_trait]
impl ConfigStore for MemoryConfigStore {
    async fn load(&self) -> Result<ConfigSnapshot> {
        let state = self.state.lock().clone();
        // This lets concurrent edits overtake each other, as they do on a real store.
        tokio::task::yield_now().await;
        Ok(ConfigSnapshot {
            location: "memory".into(),
            revision: state.revision(),
            document: state.document,
        })
    }

    async fn save(&self, mcp: &JsonObject, base: &Revision) -> Result<Revision> {
        let mut state = self.state.lock();
        if *base != state.revision() {
            return Err(Error::new(
                ErrorKind::Conflict,
                "The config has changed since it was read.",
            ));
        }
        if mcp.is_empty() {
            state.document.shift_remove("mcp");
        } else {
            state.document.insert("mcp".into(), mcp.clone().into());
        }
        state.changes += 1;
        Ok(state.revision())
    }
}

#[cfg(test)]
#[tokio::test]
async fn honours_the_config_store_contract() {
    super::contract::config_store(&MemoryConfigStore::default()).await;
}
