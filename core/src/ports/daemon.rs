//! The way to a daemon, which runs each server once for all callers.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{ActivityRecord, Listener, McpConnection};
use crate::{JsonObject, RawJson, Result};

/// Asks a daemon for a server. Core makes it and core reads it, so a link only has to carry it.
///
/// It may hold secrets: never store or log it.
#[derive(Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AttachRequest {
    /// Callers with the same key share a process.
    pub(crate) key: String,
    /// What of the server's entry can change without a new process.
    pub(crate) settings: RawJson,
    /// The capabilities of the caller's client.
    pub(crate) capabilities: Arc<JsonObject>,
    /// How to start the server. It is sent only after [`Attached::NeedsDefinition`].
    pub(crate) definition: Option<RawJson>,
}

/// What came of an [`AttachRequest`].
#[non_exhaustive]
pub enum Attached {
    /// The server is running. Closing the connection does not end it.
    Connection(Box<dyn McpConnection>),
    /// The server is not running, and the request did not say how to start it.
    NeedsDefinition,
    /// No daemon can be used for this server, so the caller has to start the server itself.
    NoDaemon,
}

/// Reaches the daemon of this config, if one runs. It never starts one.
#[async_trait]
pub trait DaemonLink: Send + Sync {
    /// Whether a daemon can be used now.
    async fn is_running(&self) -> bool;

    /// Fails only with the daemon's reason why the server did not start.
    ///
    /// The listener gets no printed lines, since the daemon keeps those.
    async fn attach(&self, request: AttachRequest, listener: Arc<dyn Listener>)
    -> Result<Attached>;

    /// Asks the daemon to write these records soon. `false` if the caller has to write them.
    async fn offer_records(&self, records: Vec<ActivityRecord>) -> bool;

    /// Waits until the records that the daemon has taken are written. Without one it does nothing.
    async fn flush_records(&self);
}
