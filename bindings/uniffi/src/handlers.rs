//! What an app supplies to answer its servers and its guards.
//!
//! Each handler is an interface of its own, so that a later release can add one without breaking
//! an app. A coroutine or task whose answer is no longer wanted is cancelled.

use std::sync::Arc;

use async_trait::async_trait;
use openclaw_mcp_bindings_shared::{approval_failed, log_warning};
use openclaw_mcp_core::ports::{ApprovalAnswer, Approver, HeldCall};
use openclaw_mcp_core::{
    self as mcp, Elicitation, Error, ErrorKind, HostEvent, JsonObject, Root, SamplingRequest,
};

use crate::host::{CoreResult, Foreign};
use crate::{McpError, parse_object};

/// The handlers of a runtime. Servers are told only of those that are given.
#[derive(uniffi::Record)]
pub struct Handlers {
    /// Decides the calls that a guard holds.
    #[uniffi(default)]
    pub approval: Option<Arc<dyn ApprovalHandler>>,
    /// Answers servers' questions to the user.
    #[uniffi(default)]
    pub elicitation: Option<Arc<dyn ElicitationHandler>>,
    /// Answers servers' requests for a model's reply.
    #[uniffi(default)]
    pub sampling: Option<Arc<dyn SamplingHandler>>,
    /// Names the folders that servers may work in.
    #[uniffi(default)]
    pub roots: Option<Arc<dyn RootsHandler>>,
    /// Hears of servers' logs, changed lists and warnings.
    #[uniffi(default)]
    pub events: Option<Arc<dyn EventHandler>>,
}

/// Puts a held call to the user.
#[uniffi::export(with_foreign)]
#[async_trait]
pub trait ApprovalHandler: Send + Sync {
    /// Gives the user's decision. A failure denies the call.
    ///
    /// No decision means that there is nobody to ask here. The call then waits for `answerHeldCall`.
    async fn approve(&self, call: HeldCall) -> Result<Option<ApprovalAnswer>, McpError>;
}

/// The user's answer to a server's question.
#[derive(uniffi::Enum)]
pub enum ElicitationAnswer {
    /// The user has answered.
    Accept {
        /// The values as a JSON object. A field that is left out gets its default.
        content: String,
    },
    /// The user said no.
    Decline,
    /// The user dismissed the question.
    Cancel,
}

/// Puts a server's question to the user.
#[uniffi::export(with_foreign)]
#[async_trait]
pub trait ElicitationHandler: Send + Sync {
    /// Gives the user's answer. A failure cancels the question.
    async fn elicit(&self, question: Elicitation) -> Result<ElicitationAnswer, McpError>;
}

/// Asks the app's model for a server.
#[uniffi::export(with_foreign)]
#[async_trait]
pub trait SamplingHandler: Send + Sync {
    /// Gives the result of `sampling/createMessage` as JSON. Fail to refuse.
    async fn sample(&self, request: SamplingRequest) -> Result<String, McpError>;
}

/// Names the folders that servers may work in.
#[uniffi::export(with_foreign)]
#[async_trait]
pub trait RootsHandler: Send + Sync {
    /// The roots of this server, the main one first.
    async fn roots(&self, server: String) -> Result<Vec<Root>, McpError>;
}

/// Hears of what happens beside the results of calls, on one of the library's threads.
#[uniffi::export(with_foreign)]
pub trait EventHandler: Send + Sync {
    /// Takes one event. It must neither block nor call this library, and a failure is ignored.
    fn on_event(&self, event: HostEvent) -> Result<(), McpError>;
}

impl From<Handlers> for mcp::Handlers {
    fn from(given: Handlers) -> Self {
        let mut handlers = Self::default();
        handlers.approval = given.approval.map(|app| Foreign::port(app) as _);
        handlers.elicitation = given.elicitation.map(|app| Foreign::port(app) as _);
        handlers.sampling = given.sampling.map(|app| Foreign::port(app) as _);
        handlers.roots = given.roots.map(|app| Foreign::port(app) as _);
        handlers.events = given.events.map(|app| Foreign::port(app) as _);
        handlers
    }
}

#[async_trait]
impl Approver for Foreign<dyn ApprovalHandler> {
    async fn ask(&self, call: &HeldCall) -> CoreResult<ApprovalAnswer> {
        match self.app.approve(call.clone()).await {
            Ok(Some(answer)) => Ok(answer),
            Ok(None) => {
                let message = "The host has nobody to ask.";
                Err(Error::new(ErrorKind::Unavailable, message))
            }
            Err(cause) => Ok(approval_failed(&cause.into())),
        }
    }
}

impl Foreign<dyn ElicitationHandler> {
    async fn answer(&self, question: Elicitation) -> CoreResult<mcp::ElicitationAnswer> {
        Ok(match self.app.elicit(question).await? {
            ElicitationAnswer::Accept { content } => {
                let values = parse_object("The content of an answer", &content)?;
                mcp::ElicitationAnswer::Accept(values)
            }
            ElicitationAnswer::Decline => mcp::ElicitationAnswer::Decline,
            ElicitationAnswer::Cancel => mcp::ElicitationAnswer::Cancel,
        })
    }
}

#[async_trait]
impl mcp::ElicitationHandler for Foreign<dyn ElicitationHandler> {
    async fn elicit(&self, question: Elicitation) -> mcp::ElicitationAnswer {
        self.answer(question).await.unwrap_or_else(|cause| {
            log_warning(cause.message());
            mcp::ElicitationAnswer::Cancel
        })
    }
}

#[async_trait]
impl mcp::SamplingHandler for Foreign<dyn SamplingHandler> {
    async fn sample(&self, request: SamplingRequest) -> CoreResult<JsonObject> {
        parse_object("The result of sampling", &self.app.sample(request).await?)
    }
}

#[async_trait]
impl mcp::RootsHandler for Foreign<dyn RootsHandler> {
    async fn roots(&self, server: &str) -> CoreResult<Vec<Root>> {
        Ok(self.app.roots(server.into()).await?)
    }
}

impl mcp::EventHandler for Foreign<dyn EventHandler> {
    fn on_event(&self, event: HostEvent) {
        // A handler that fails must not fail the server's connection.
        let _ = self.app.on_event(event);
    }
}
