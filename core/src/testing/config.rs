use std::sync::Mutex;

use async_trait::async_trait;
use serde_json::Value;

use super::object;
use crate::ports::{ConfigSnapshot, ConfigStore, Revision};
use crate::{Error, ErrorKind, JsonObject, Result};

#[derive(Default)]
pub struct MemoryConfigStore {
    state: Mutex<(JsonObject, u64)>,
}

impl MemoryConfigStore {
    /// Replaces the whole document, as another program would.
    pub fn replace(&self, document: Value) {
        let mut state = self.state.lock().unwrap();
        *state = (object(document), state.1 + 1);
    }

    pub fn document(&self) -> Value {
        self.state.lock().unwrap().0.clone().into()
    }
}

#[async_trait]
impl ConfigStore for MemoryConfigStore {
    async fn load(&self) -> Result<ConfigSnapshot> {
        let (document, changes) = self.state.lock().unwrap().clone();
        // Lets concurrent edits overtake each other, as they do on a real store.
        tokio::task::yield_now().await;
        Ok(ConfigSnapshot {
            location: "memory".into(),
            revision: Revision(changes.to_string()),
            document,
        })
    }

    async fn save(&self, mcp: &JsonObject, base: &Revision) -> Result<Revision> {
        let (document, changes) = &mut *self.state.lock().unwrap();
        if base.0 != changes.to_string() {
            return Err(Error::new(
                ErrorKind::Conflict,
                "The config has changed since it was read.",
            ));
        }
        if mcp.is_empty() {
            document.shift_remove("mcp");
        } else {
            document.insert("mcp".into(), mcp.clone().into());
        }
        *changes += 1;
        Ok(Revision(changes.to_string()))
    }
}

#[cfg(test)]
#[tokio::test]
async fn honours_the_config_store_contract() {
    super::contract::config_store(&MemoryConfigStore::default()).await;
}
