//! The way to the index: the official MCP Registry, or another with its API.

use async_trait::async_trait;

use super::NetworkSettings;
use crate::Result;

/// What the index answered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IndexReply {
    /// The HTTP status.
    pub status: u16,
    /// The body, which nobody has checked.
    pub body: String,
}

impl IndexReply {
    /// A reply with any status.
    pub fn new(status: u16, body: impl Into<String>) -> Self {
        Self {
            status,
            body: body.into(),
        }
    }
}

/// Reads documents from the index.
#[async_trait]
pub trait IndexClient: Send + Sync {
    /// Gets the URL, and follows redirects. A status that is no success is a reply too.
    ///
    /// Fails with `Unavailable` if nothing answers, and with `LimitExceeded` past `max_bytes`.
    async fn get(
        &self,
        url: &str,
        network: &NetworkSettings,
        max_bytes: usize,
    ) -> Result<IndexReply>;
}
