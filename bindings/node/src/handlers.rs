//! The handlers of a runtime or of one call, which JavaScript implements.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use async_trait::async_trait;
use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use openclaw_mcp_bindings_shared::{approval_failed, log_warning};
use openclaw_mcp_core::internal::sync::OnDrop;
use openclaw_mcp_core::ports::{ApprovalAnswer, Approver, HeldCall};
use openclaw_mcp_core::{
    CallListener, Elicitation, ElicitationAnswer, ElicitationHandler, Error, ErrorKind,
    EventHandler, Handlers, HostEvent, JsonObject, Progress, Result, Root, RootsHandler,
    SamplingHandler, SamplingRequest,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::host::{EventCallback, Host, HostCallback, ProgressCallback};

const APPROVAL: &str = "onApproval";
const ELICITATION: &str = "onElicitation";
const SAMPLING: &str = "onSampling";
const ROOTS: &str = "onRoots";

static NEXT_QUESTION_ID: AtomicU64 = AtomicU64::new(1);

/// An answer in the form of MCP's own result.
#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "camelCase", deny_unknown_fields)]
enum GivenAnswer {
    Accept {
        #[serde(default)]
        content: JsonObject,
    },
    Decline,
    Cancel,
}

/// The handlers that answer a question. One callback serves all of them.
pub struct Questions {
    host: Host,
    /// The names of the handlers that were given.
    names: Vec<String>,
}

impl Questions {
    pub fn new(names: Vec<String>, callback: Option<HostCallback>) -> Option<Arc<Self>> {
        let host = Host {
            callback: callback?,
        };
        Some(Arc::new(Self { host, names }))
    }

    fn given(self: &Arc<Self>, name: &str) -> Option<Arc<Self>> {
        let is_given = self.names.iter().any(|given| given == name);
        is_given.then(|| self.clone())
    }

    /// Dropping the future aborts the signal that the handler was given.
    async fn ask<T: DeserializeOwned>(&self, name: &str, question: impl Serialize) -> Result<T> {
        let id = NEXT_QUESTION_ID.fetch_add(1, Ordering::Relaxed);
        let withdraw = OnDrop::new(|| self.host.tell(json!(["withdraw", id])));
        let arguments = vec![json!(id), json!(question)];
        let answer = self.host.call(name, arguments, ErrorKind::Forbidden).await;
        withdraw.disarm();
        answer
    }

    async fn approve(&self, call: &HeldCall) -> Option<ApprovalAnswer> {
        let answer = self.ask(APPROVAL, call).await;
        answer.unwrap_or_else(|cause| Some(approval_failed(&cause)))
    }
}

/// Core's handlers for those that JavaScript has given.
pub fn handlers(questions: Option<Arc<Questions>>, on_event: Option<EventCallback>) -> Handlers {
    let mut handlers = Handlers::default();
    if let Some(questions) = questions {
        handlers.approval = questions.given(APPROVAL).map(|given| given as _);
        handlers.elicitation = questions.given(ELICITATION).map(|given| given as _);
        handlers.sampling = questions.given(SAMPLING).map(|given| given as _);
        handlers.roots = questions.given(ROOTS).map(|given| given as _);
    }
    if let Some(callback) = on_event {
        handlers.events = Some(Arc::new(Events { callback }));
    }
    handlers
}

#[async_trait]
impl Approver for Questions {
    async fn ask(&self, call: &HeldCall) -> Result<ApprovalAnswer> {
        let nobody = || Error::new(ErrorKind::Unavailable, "The host has nobody to ask.");
        self.approve(call).await.ok_or_else(nobody)
    }
}

#[async_trait]
impl ElicitationHandler for Questions {
    async fn elicit(&self, question: Elicitation) -> ElicitationAnswer {
        match self.ask(ELICITATION, question).await {
            Ok(GivenAnswer::Accept { content }) => ElicitationAnswer::Accept(content),
            Ok(GivenAnswer::Decline) => ElicitationAnswer::Decline,
            Ok(GivenAnswer::Cancel) => ElicitationAnswer::Cancel,
            Err(cause) => {
                log_warning(cause.message());
                ElicitationAnswer::Cancel
            }
        }
    }
}

#[async_trait]
impl SamplingHandler for Questions {
    async fn sample(&self, request: SamplingRequest) -> Result<JsonObject> {
        self.ask(SAMPLING, request).await
    }
}

#[async_trait]
impl RootsHandler for Questions {
    async fn roots(&self, server: &str) -> Result<Vec<Root>> {
        self.ask(ROOTS, server).await
    }
}

struct Events {
    callback: EventCallback,
}

impl EventHandler for Events {
    fn on_event(&self, event: HostEvent) {
        let text = json!(event).to_string();
        self.callback
            .call(text, ThreadsafeFunctionCallMode::NonBlocking);
    }
}

/// The handlers in one call's `CallControl`.
pub struct CallHandlers {
    pub on_progress: Option<ProgressCallback>,
    pub questions: Option<Arc<Questions>>,
}

impl CallHandlers {
    /// Returns once JavaScript has had all progress, so that none comes after the result.
    pub async fn flush(&self) {
        if let Some(callback) = &self.on_progress {
            // It fails only if JavaScript is shutting down, and then no progress can arrive.
            let _ = callback.call_async_catch(String::new()).await;
        }
    }

    fn given(&self, name: &str) -> Option<Arc<Questions>> {
        self.questions.as_ref()?.given(name)
    }
}

#[async_trait]
impl CallListener for CallHandlers {
    fn progressed(&self, progress: Progress) {
        if let Some(callback) = &self.on_progress {
            let text = json!(progress).to_string();
            callback.call(text, ThreadsafeFunctionCallMode::NonBlocking);
        }
    }

    fn is_attended(&self) -> bool {
        self.given(ELICITATION).is_some()
    }

    async fn elicit(&self, question: Elicitation) -> ElicitationAnswer {
        match self.given(ELICITATION) {
            Some(questions) => questions.elicit(question).await,
            None => ElicitationAnswer::Decline,
        }
    }

    async fn approve(&self, call: &HeldCall) -> Option<ApprovalAnswer> {
        self.given(APPROVAL)?.approve(call).await
    }
}
