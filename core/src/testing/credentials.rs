//! A credential store in memory.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::Result;
use crate::base::sync::Guarded;
use crate::ports::{CredentialLease, CredentialStore, Credentials};

type Records = Arc<Guarded<BTreeMap<String, Credentials>>>;

/// Its leases never expire.
#[derive(Default)]
pub struct MemoryCredentialStore {
    pub records: Records,
    pub profiles: Guarded<HashMap<String, Credentials>>,
    leases: Guarded<HashMap<String, Arc<Mutex<()>>>>,
}

impl MemoryCredentialStore {
    /// The records, in the order of their keys.
    pub fn all(&self) -> Vec<Value> {
        let records = self.records.lock();
        let as_value = |Credentials(fields): &Credentials| Value::from(fields.clone());
        records.values().map(as_value).collect()
    }
}

struct Lease {
    records: Records,
    key: String,
    _guard: OwnedMutexGuard<()>,
}

#[async_trait]
impl CredentialStore for MemoryCredentialStore {
    async fn read(&self, key: &str) -> Result<Option<Credentials>> {
        Ok(self.records.lock().get(key).cloned())
    }

    async fn keys(&self, prefix: &str) -> Result<Vec<String>> {
        let records = self.records.lock();
        let keys = records.keys().filter(|key| key.starts_with(prefix));
        Ok(keys.cloned().collect())
    }

    async fn lease(&self, key: &str) -> Result<Box<dyn CredentialLease>> {
        let lock = self.leases.lock().entry(key.into()).or_default().clone();
        Ok(Box::new(Lease {
            records: self.records.clone(),
            key: key.into(),
            _guard: lock.lock_owned().await,
        }))
    }

    async fn auth_profile(&self, id: &str) -> Result<Option<Credentials>> {
        Ok(self.profiles.lock().get(id).cloned())
    }
}

#[async_trait]
impl CredentialLease for Lease {
    async fn write(&self, credentials: &Credentials) -> Result<()> {
        self.records
            .lock()
            .insert(self.key.clone(), credentials.clone());
        Ok(())
    }

    async fn release(self: Box<Self>) {}
}

#[cfg(test)]
#[tokio::test]
async fn honours_the_credential_store_contract() {
    super::contract::credential_store(&MemoryCredentialStore::default()).await;
}
