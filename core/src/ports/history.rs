//! Where our recent changes to the registry are kept.

use async_trait::async_trait;

use crate::{Result, Secret};

/// One change, as it is stored.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredChange {
    /// A number that no other change in this store ever had.
    pub id: u64,
    /// When it was made, in milliseconds since 1970.
    pub at_ms: u64,
    /// What was changed. Stores need not look inside it.
    pub record: Secret,
}

impl StoredChange {
    /// A change that a store has read.
    pub fn new(id: u64, at_ms: u64, record: Secret) -> Self {
        Self { id, at_ms, record }
    }
}

/// Keeps the changes to one config, for their owner alone to read.
///
/// A store may drop its oldest changes to stay small, but never the newest. A call with
/// `keep_from_ms` also erases every change that was made before that time.
#[async_trait]
pub trait HistoryStore: Send + Sync {
    /// The [`location`](super::ConfigSnapshot::location) of that config.
    ///
    /// Changes to any other are not recorded, so an app's own store is never copied to a file.
    fn location(&self) -> &str;

    /// Adds a change.
    async fn add(&self, at_ms: u64, record: &Secret, keep_from_ms: u64) -> Result<()>;

    /// The changes, newest first. It creates nothing.
    async fn list(&self, keep_from_ms: u64) -> Result<Vec<StoredChange>>;

    /// Erases a change, if it is still there.
    async fn remove(&self, id: u64) -> Result<()>;
}
