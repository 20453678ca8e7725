//! A history in memory.

use async_trait::async_trait;

use crate::base::sync::Guarded;
use crate::ports::{HistoryStore, StoredChange};
use crate::{Result, Secret};

/// The history of a [`MemoryConfigStore`](super::MemoryConfigStore).
#[derive(Default)]
pub struct MemoryHistoryStore {
    state: Guarded<State>,
}

#[derive(Default)]
struct State {
    last_id: u64,
    newest_first: Vec<StoredChange>,
}

#[async_trait]
impl HistoryStore for MemoryHistoryStore {
    fn location(&self) -> &str {
        "memory"
    }

    async fn add(&self, at_ms: u64, record: &Secret, keep_from_ms: u64) -> Result<()> {
        let mut state = self.state.lock();
        state.last_id += 1;
        let change = StoredChange::new(state.last_id, at_ms, record.clone());
        state.newest_first.insert(0, change);
        state
            .newest_first
            .retain(|change| change.at_ms >= keep_from_ms);
        Ok(())
    }

    async fn list(&self, keep_from_ms: u64) -> Result<Vec<StoredChange>> {
        let mut state = self.state.lock();
        state
            .newest_first
            .retain(|change| change.at_ms >= keep_from_ms);
        Ok(state.newest_first.clone())
    }

    async fn remove(&self, id: u64) -> Result<()> {
        let mut state = self.state.lock();
        state.newest_first.retain(|change| change.id != id);
        Ok(())
    }
}

#[cfg(test)]
#[tokio::test]
async fn honours_the_history_contract() {
    super::contract::history_store(&MemoryHistoryStore::default()).await;
}
