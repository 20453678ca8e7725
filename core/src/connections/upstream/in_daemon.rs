//! What a daemon needs of a server beyond what a runtime does.

use std::sync::Arc;

use tokio::sync::Mutex;

use super::{AppSupport, ConnectionState, Upstream};
use crate::connections::call_router::CallRouter;
use crate::connections::{Context, SharedServerState};
use crate::definition::ResolvedServer;

impl Upstream {
    /// A server whose process starts once the holder of `process_lock` has ended.
    pub(in crate::connections) fn with_process_lock(
        context: &Arc<Context>,
        server: ResolvedServer,
        app_support: AppSupport,
        process_lock: Arc<Mutex<()>>,
    ) -> Arc<Self> {
        let router = CallRouter::new(context.clone(), server.name.clone());
        Self::with_router(router, Arc::new(server), app_support, process_lock)
    }

    /// The state of this instance alone.
    pub(in crate::connections) fn process_state(&self) -> SharedServerState {
        match &self.state.lock().connection {
            ConnectionState::Closed => SharedServerState::Stopped,
            ConnectionState::Opening { .. } => SharedServerState::Starting,
            ConnectionState::Open(connection) if connection.is_open() => SharedServerState::Running,
            ConnectionState::Open(_) | ConnectionState::Paused { .. } => SharedServerState::Failed,
        }
    }

    /// Begins to connect, so that the server counts as starting from now on.
    pub(in crate::connections) fn start(self: &Arc<Self>) {
        drop(self.start_attempt(&mut self.state.lock()));
    }
}
