//! Where the lists that servers gave are kept, so that they can be offered without a start.

use async_trait::async_trait;

/// Names one catalog. Both parts are digests, from which no secret can be read back.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct CatalogKey {
    /// Stands for the server's expanded entry.
    pub server: String,
    /// Stands for who asked: the login, the client capabilities and the directory.
    pub variant: String,
}

impl CatalogKey {
    /// The key with these parts.
    pub fn new(server: impl Into<String>, variant: impl Into<String>) -> Self {
        Self {
            server: server.into(),
            variant: variant.into(),
        }
    }
}

/// One list of a catalog.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredList {
    /// The method that asks for it, such as `tools/list`.
    pub method: String,
    /// When the server gave it, in milliseconds since 1970.
    pub checked_ms: u64,
    /// The list in core's format. Stores need not look inside it.
    pub json: String,
}

impl StoredList {
    /// The list with these fields.
    pub fn new(method: impl Into<String>, checked_ms: u64, json: impl Into<String>) -> Self {
        Self {
            method: method.into(),
            checked_ms,
            json: json.into(),
        }
    }
}

/// A cache of servers' lists. It may lose any of them, and reports its own failures.
///
/// A change returns at once. Changes take effect in order, by the end of [`Self::flush`].
#[async_trait]
pub trait CatalogStore: Send + Sync {
    /// The lists of a catalog, in any order. Reading creates nothing.
    async fn load(&self, key: &CatalogKey) -> Vec<StoredList>;

    /// Adds a list, or replaces the one with the same method.
    fn save(&self, key: &CatalogKey, list: StoredList);

    /// Removes one list.
    fn remove(&self, key: &CatalogKey, method: &str);

    /// Removes each list of the server's other variants that this variant does not have too, with
    /// the same method and the same text.
    fn remove_differing(&self, key: &CatalogKey);

    /// Removes every variant of a server. `server` is that part of their keys.
    fn remove_server(&self, server: &str);

    /// Waits, for a bounded time, until all earlier changes are made or given up.
    async fn flush(&self);
}
