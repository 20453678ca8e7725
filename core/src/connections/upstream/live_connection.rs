//! An open connection, and the lock that keeps its server from running twice.

use std::collections::HashSet;
use std::ops::Deref;
use std::sync::Arc;

use tokio::sync::OwnedMutexGuard;

use crate::base::sync::Guarded;
use crate::connections::Context;
use crate::mcp::ProtocolVersion;
use crate::ports::McpConnection;

/// A connection that ends when its last user drops it.
pub(crate) struct LiveConnection {
    inner: Arc<dyn McpConnection>,
    /// Held until the process has ended, since that may have locked its data or a port.
    process_lock: Option<OwnedMutexGuard<()>>,
    context: Arc<Context>,
    pub(super) opened_ms: u64,
    /// The digests of what a pin blocked in its last list of tools. `None` before the first list.
    pub blocked_offers: Guarded<Option<HashSet<String>>>,
}

impl LiveConnection {
    pub(super) fn new(
        inner: Box<dyn McpConnection>,
        process_lock: Option<OwnedMutexGuard<()>>,
        context: &Arc<Context>,
    ) -> Arc<Self> {
        Arc::new(Self {
            inner: inner.into(),
            process_lock,
            context: context.clone(),
            opened_ms: context.now(),
            blocked_offers: Guarded::default(),
        })
    }

    /// Whether the server's questions come within its results, and not as requests of its own.
    pub(in crate::connections) fn is_stateless(&self) -> bool {
        let version = ProtocolVersion::named(&self.greeting().protocol_version);
        version.is_some_and(|version| !version.has_sessions())
    }
}

impl Deref for LiveConnection {
    type Target = dyn McpConnection;

    fn deref(&self) -> &Self::Target {
        &*self.inner
    }
}

impl Drop for LiveConnection {
    fn drop(&mut self) {
        let Some(process_lock) = self.process_lock.take() else {
            return;
        };
        let connection = self.inner.clone();
        self.context.background.start(async move {
            connection.close().await;
            drop(process_lock);
        });
    }
}
