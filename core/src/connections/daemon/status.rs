//! What a daemon says about its servers.

use serde::{Deserialize, Serialize};

/// Whether a shared server runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum SharedServerState {
    /// It has not been used yet, or was stopped. It starts at its next use.
    #[default]
    Stopped,
    /// It has not finished its handshake yet.
    Starting,
    /// It takes requests.
    Running,
    /// It did not start, or has ended by itself. It is tried again at its next use.
    Failed,
}

/// One server of a daemon. A name occurs once for each group of callers that share a process.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SharedServerStatus {
    /// Its key in `mcp.servers`.
    pub name: String,
    /// Whether it runs.
    pub state: SharedServerState,
    /// How many clients are attached to it now.
    pub clients: usize,
    /// Its processes: one for each set of roots, and none for a remote server.
    pub pids: Vec<u32>,
    /// The resident memory of those processes and of all that they started.
    pub memory_bytes: Option<u64>,
    /// The working directory of those processes.
    pub directory: Option<String>,
    /// Why it last failed to start or to answer, without its secrets.
    pub last_error: Option<String>,
}
