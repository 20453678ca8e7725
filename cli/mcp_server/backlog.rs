//! Bounds the bytes of the replies that a client has asked for and not read.

use std::sync::Arc;

use openclaw_mcp_core::ports::{Reply, RpcError};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const MAX_BYTES: usize = 64 << 20;
/// The number of requests bounds the replies up to this size, so they always pass.
const SMALL_BYTES: usize = 16 << 10;

#[derive(Clone)]
pub struct Backlog(Arc<Semaphore>);

impl Default for Backlog {
    fn default() -> Self {
        Self(Semaphore::new(MAX_BYTES).into())
    }
}

/// A reply's room in the backlog, until it is dropped.
pub type Room = Option<OwnedSemaphorePermit>;

impl Backlog {
    /// The reply, or an error in its place if there is no room.
    pub fn admit(&self, reply: Reply) -> (Reply, Room) {
        let size = reply.as_ref().map_or(0, |result| result.as_str().len());
        if size <= SMALL_BYTES {
            return (reply, None);
        }
        match self
            .0
            .clone()
            .try_acquire_many_owned(size.min(MAX_BYTES) as u32)
        {
            Ok(room) => (reply, Some(room)),
            Err(_) => {
                let message = format!(
                    "The request was done, and its result dropped: {} MiB of replies are unread.",
                    MAX_BYTES >> 20
                );
                (Err(RpcError::new(RpcError::INTERNAL, message)), None)
            }
        }
    }
}
