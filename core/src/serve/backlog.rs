//! Bounds the bytes of the replies that a client has asked for and not read.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::mcp::{Reply, RpcError};

const MAX_BYTES: usize = 64 << 20;
/// The number of requests bounds the replies up to this size, so they always pass.
const SMALL_BYTES: usize = 16 << 10;

/// The room that one client's unread replies may take.
#[derive(Clone)]
pub(super) struct Backlog {
    free_bytes: Arc<Semaphore>,
}

impl Default for Backlog {
    fn default() -> Self {
        Self {
            free_bytes: Semaphore::new(MAX_BYTES).into(),
        }
    }
}

/// A reply that counts against a backlog until its permit is dropped.
pub(super) struct AdmittedReply {
    pub reply: Reply,
    pub permit: Option<OwnedSemaphorePermit>,
}

impl Backlog {
    /// Gives the reply back, or an error in its place if there is no room.
    pub fn admit(&self, reply: Reply) -> AdmittedReply {
        let size = reply.as_ref().map_or(0, |result| result.as_str().len());
        if size <= SMALL_BYTES {
            return AdmittedReply {
                reply,
                permit: None,
            };
        }
        let bytes = size.min(MAX_BYTES) as u32;
        if let Ok(permit) = self.free_bytes.clone().try_acquire_many_owned(bytes) {
            return AdmittedReply {
                reply,
                permit: Some(permit),
            };
        }
        tracing::warn!(size, "dropped a result for a client that is not reading");
        let message = format!(
            "The request was done, and its result dropped: {} MiB of replies are unread.",
            MAX_BYTES >> 20
        );
        AdmittedReply {
            reply: Err(RpcError::new(RpcError::INTERNAL, message)),
            permit: None,
        }
    }
}
