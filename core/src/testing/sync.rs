//! The records of `sync`, in memory.

use std::collections::BTreeMap;

use async_trait::async_trait;

use crate::base::sync::Guarded;
use crate::ports::SyncStore;
use crate::{Error, ErrorKind, Result};

#[derive(Default)]
pub struct MemorySyncStore(Guarded<BTreeMap<String, String>>);

#[async_trait]
impl SyncStore for MemorySyncStore {
    async fn list(&self) -> Result<Vec<String>> {
        Ok(self.0.lock().values().cloned().collect())
    }

    async fn get(&self, key: &str) -> Result<Option<String>> {
        Ok(self.0.lock().get(key).cloned())
    }

    async fn replace(&self, key: &str, old: Option<&str>, new: Option<&str>) -> Result<()> {
        let mut records = self.0.lock();
        if records.get(key).map(String::as_str) != old {
            return Err(Error::new(ErrorKind::Conflict, "Another sync was faster."));
        }
        match new {
            Some(new) => records.insert(key.into(), new.into()),
            None => records.remove(key),
        };
        Ok(())
    }
}

#[cfg(test)]
#[tokio::test]
async fn honours_the_sync_store_contract() {
    super::contract::sync_store(&MemorySyncStore::default()).await;
}
