//! Stored catalogs in memory.

use std::collections::{BTreeMap, HashMap};

use async_trait::async_trait;

use crate::base::sync::Guarded;
use crate::ports::{CatalogKey, CatalogStore, StoredList};

#[derive(Default)]
pub struct MemoryCatalogStore {
    /// The lists of each catalog, by method.
    catalogs: Guarded<HashMap<CatalogKey, BTreeMap<String, StoredList>>>,
}

impl MemoryCatalogStore {
    /// All keys and lists, as text.
    pub fn dump(&self) -> String {
        format!("{:?}", self.catalogs.lock())
    }
}

#[async_trait]
impl CatalogStore for MemoryCatalogStore {
    async fn load(&self, key: &CatalogKey) -> Vec<StoredList> {
        let lists = self.catalogs.lock().get(key).cloned();
        lists.unwrap_or_default().into_values().collect()
    }

    fn save(&self, key: &CatalogKey, list: StoredList) {
        let mut catalogs = self.catalogs.lock();
        let lists = catalogs.entry(key.clone()).or_default();
        lists.insert(list.method.clone(), list);
    }

    fn remove(&self, key: &CatalogKey, method: &str) {
        if let Some(lists) = self.catalogs.lock().get_mut(key) {
            lists.remove(method);
        }
    }

    fn remove_differing(&self, key: &CatalogKey) {
        let mut catalogs = self.catalogs.lock();
        let own = catalogs.get(key).cloned().unwrap_or_default();
        for (other, lists) in catalogs.iter_mut() {
            if other.server == key.server {
                lists.retain(|method, list| {
                    own.get(method).is_some_and(|own| own.json == list.json)
                });
            }
        }
    }

    fn remove_server(&self, server: &str) {
        self.catalogs.lock().retain(|key, _| key.server != server);
    }

    async fn flush(&self) {}
}

#[cfg(test)]
#[tokio::test]
async fn honours_the_catalog_store_contract() {
    super::contract::catalog_store(&MemoryCatalogStore::default()).await;
}
