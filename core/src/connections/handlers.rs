//! What a program supplies to answer its servers and its guards, and to hear of what they do.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{Elicitation, ElicitationAnswer};
use crate::ports::{Approver, LogLevel};
use crate::{JsonObject, RawJson, Result};

/// The handlers of a whole runtime. Servers are told only of those that are given.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Handlers {
    /// Decides the calls that a guard holds, unless the call's own listener does.
    pub approval: Option<Arc<dyn Approver>>,
    /// Answers servers' questions to the user, unless the call's own listener is attended.
    pub elicitation: Option<Arc<dyn ElicitationHandler>>,
    /// Answers servers' requests for a model's reply.
    pub sampling: Option<Arc<dyn SamplingHandler>>,
    /// Names the folders that servers may work in.
    pub roots: Option<Arc<dyn RootsHandler>>,
    /// Hears of logs, changed lists and warnings.
    pub events: Option<Arc<dyn EventHandler>>,
}

/// Puts a server's question to the user.
#[async_trait]
pub trait ElicitationHandler: Send + Sync {
    /// Gives the user's answer. The call's timeout waits meanwhile.
    async fn elicit(&self, question: Elicitation) -> ElicitationAnswer;
}

/// Asks the program's model for a server.
#[async_trait]
pub trait SamplingHandler: Send + Sync {
    /// Gives the result of `sampling/createMessage`. The server learns that an error happened, and
    /// not its text.
    async fn sample(&self, request: SamplingRequest) -> Result<JsonObject>;
}

/// Names the folders that servers may work in.
#[async_trait]
pub trait RootsHandler: Send + Sync {
    /// The roots of this server, the main one first.
    async fn roots(&self, server: &str) -> Result<Vec<Root>>;
}

/// Hears of what happens beside the results of calls.
pub trait EventHandler: Send + Sync {
    /// Takes one event, on any thread. It must not block.
    fn on_event(&self, event: HostEvent);
}

/// A server's request for a model's reply.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SamplingRequest {
    /// The server's key in `mcp.servers`.
    pub server: String,
    /// The parameters of `sampling/createMessage`, as the server sent them.
    pub params: RawJson,
}

/// A folder that a server may work in.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct Root {
    /// Its `file://` URL.
    pub uri: String,
    /// A name to show for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub name: Option<String>,
}

impl Root {
    /// The folder at this `file://` URL.
    pub fn new(uri: impl Into<String>) -> Self {
        Self {
            uri: uri.into(),
            name: None,
        }
    }
}

/// Something that a runtime or a hosted server tells its program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum HostEvent {
    /// A list may have changed, so a copy of it should be fetched again.
    ListChanged {
        /// `tools`, `prompts` or `resources`.
        list: String,
    },
    /// A server sent a log message.
    Log {
        /// The server's key in `mcp.servers`.
        server: String,
        /// How much it matters.
        level: LogLevel,
        /// The part of the server that wrote it.
        logger: Option<String>,
        /// The message, without the secrets of the server's entry. Other data than text is JSON.
        text: String,
    },
    /// A problem that the user should know of.
    Warning {
        /// What is wrong. It holds no secret.
        text: String,
    },
    /// A hosted bridge has reached its Gateway.
    GatewayConnected {
        /// Says which Gateway, and with which scopes.
        text: String,
    },
    /// A call through a hosted proxy has ended. It needs the option to record calls.
    ToolCalled {
        /// The client's name.
        client: String,
        /// The server, unless the tool is unknown.
        server: Option<String>,
        /// The server's own name for the tool.
        tool: String,
        /// `ok`, `tool-error`, `input-required`, `error`, `timeout` or `cancelled`.
        outcome: String,
    },
}
