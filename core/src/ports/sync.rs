//! Where `sync` remembers what it wrote.

use async_trait::async_trait;

use crate::Result;

/// One record for each synced file. The texts are core's, and the store does not look into them.
#[async_trait]
pub trait SyncStore: Send + Sync {
    /// Every record, in the order of their keys. Reading creates nothing.
    async fn list(&self) -> Result<Vec<String>>;

    /// The record under a key.
    async fn get(&self, key: &str) -> Result<Option<String>>;

    /// Replaces a record, or with `None` removes it.
    /// Fails with `Conflict` unless the key still has `old`, or with `None` has nothing.
    async fn replace(&self, key: &str, old: Option<&str>, new: Option<&str>) -> Result<()>;
}
