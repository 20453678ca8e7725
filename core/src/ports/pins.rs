//! Where the records of pinned servers are kept.

use async_trait::async_trait;

use crate::Result;

/// Keeps records by their digests. Core writes and checks their text.
#[async_trait]
pub trait PinStore: Send + Sync {
    /// The record, or `None` if there is none.
    async fn load(&self, digest: &str) -> Result<Option<String>>;

    /// Stores a record, in place of any with that digest.
    ///
    /// To stay small, the store may drop its oldest records, but none of those in `in_use`.
    async fn save(&self, digest: &str, record: &str, in_use: &[String]) -> Result<()>;

    /// Remembers what a pinned server has offered in mid-session. The oldest notes may be dropped.
    async fn add_notes(&self, digest: &str, notes: &[String]) -> Result<()>;

    /// The notes of one record, each once.
    async fn notes(&self, digest: &str) -> Result<Vec<String>>;
}
