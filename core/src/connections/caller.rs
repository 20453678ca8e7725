//! The client that a request is made for.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::json;

use crate::JsonObject;
use crate::mcp::method;
use crate::ports::{Approver, Listener, LogLevel, Reply, RpcError};

static NEXT_CALLER_ID: AtomicU64 = AtomicU64::new(1);

/// Stands for one person in [`CallListener::user`](crate::CallListener::user). Each default is new.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UserId(pub(super) u64);

impl Default for UserId {
    fn default() -> Self {
        Self(NEXT_CALLER_ID.fetch_add(1, Ordering::Relaxed))
    }
}

/// The client that a request is made for. The default is a new client that cannot be asked.
#[derive(Clone)]
pub(crate) struct Caller {
    /// The same for all requests of one client.
    pub id: u64,
    /// What a person is told of this client.
    pub name: Arc<str>,
    /// Asks a program's user about a held call. An MCP client is asked through its listener.
    pub own_approver: Option<Arc<dyn Approver>>,
    /// Takes the request's progress, log messages and questions.
    pub listener: Option<Arc<dyn Listener>>,
    pub capabilities: Option<Arc<JsonObject>>,
    /// The least level of log messages that the client wants.
    pub log_level: Option<LogLevel>,
    /// Whether the client answers an `input_required` result itself.
    pub takes_input_required: bool,
}

impl Default for Caller {
    fn default() -> Self {
        Self {
            id: NEXT_CALLER_ID.fetch_add(1, Ordering::Relaxed),
            name: "unknown".into(),
            own_approver: None,
            listener: None,
            capabilities: None,
            log_level: None,
            takes_input_required: false,
        }
    }
}

impl Caller {
    /// Whether the client has declared a capability, such as `roots`.
    pub(super) fn declares(&self, capability: &str) -> bool {
        let capabilities = self.capabilities.as_ref();
        capabilities.is_some_and(|capabilities| capabilities.contains_key(capability))
    }
}

/// The reply to a server's request when there is no client to ask.
pub(crate) fn default_reply(method: &str) -> Reply {
    match method {
        method::ELICIT => Ok(json!({"action": "decline"}).into()),
        _ => Err(RpcError::unknown_method(method)),
    }
}
