//! How a program that calls a tool gets the call's progress and answers its questions.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::handler_router::HandlerRouter;
use super::{Caller, Observer, Parameter, ToolRoute, Upstream, UserId, default_reply};
use crate::mcp::method;
use crate::ports::{ApprovalAnswer, Approver, HeldCall, Listener, Reply};
use crate::{Error, JsonObject, RawJson, RawObject, Result};

/// How far a call has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct Progress {
    /// A number that rises.
    pub progress: f64,
    /// Where it will end, if the server knows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<f64>,
    /// What the server is doing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// A server's question to the user.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct Elicitation {
    /// What the server wants, in its own words.
    pub message: String,
    /// The fields to fill in.
    pub fields: Vec<Parameter>,
    /// A page to visit, in place of fields.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The key of the server that asks. Show it, so that the user knows who gets the answer.
    pub server: String,
    /// The JSON schema of the fields, with their titles, formats and ranges.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<RawJson>,
}

impl Elicitation {
    pub(super) fn read(server: &str, params: &RawObject) -> Self {
        let fields = match params.get::<Value>("requestedSchema") {
            Some(schema) => Parameter::all_of(&schema),
            None => Vec::new(),
        };
        Self {
            message: params.get("message").unwrap_or_default(),
            fields,
            url: params.get("url"),
            server: server.into(),
            schema: params.get("requestedSchema"),
        }
    }

    /// The result of `elicitation/create`.
    pub(super) fn result_for(self, answer: ElicitationAnswer) -> RawJson {
        let result = match answer {
            ElicitationAnswer::Accept(_) if self.url.is_some() => json!({"action": "accept"}),
            ElicitationAnswer::Accept(values) => {
                json!({"action": "accept", "content": with_defaults(values, self.fields)})
            }
            ElicitationAnswer::Decline => json!({"action": "decline"}),
            ElicitationAnswer::Cancel => json!({"action": "cancel"}),
        };
        result.into()
    }
}

/// The user's answer to an [`Elicitation`].
#[derive(Clone, Debug)]
pub enum ElicitationAnswer {
    /// The values. A field that is left out gets its default.
    Accept(JsonObject),
    /// The user said no, or there is no user.
    Decline,
    /// The user dismissed the question without an answer.
    Cancel,
}

/// Receives the progress and the questions of one call.
#[async_trait]
pub trait CallListener: Send + Sync {
    /// The server reports progress, which also restarts the call's timeout. It must not block.
    fn progressed(&self, _progress: Progress) {}

    /// Whether a user could answer a question. Calls without one need not take turns at a daemon,
    /// and leave their questions to the runtime's [`Handlers`](super::Handlers).
    fn is_attended(&self) -> bool {
        true
    }

    /// The person who answers, if other calls have the same one.
    ///
    /// Most servers do not say which call a question is for. One that could be for another
    /// person's call, even a cancelled one, is not passed on.
    fn user(&self) -> Option<UserId> {
        None
    }

    /// The server asks the user. The timeout waits meanwhile.
    async fn elicit(&self, _question: Elicitation) -> ElicitationAnswer {
        ElicitationAnswer::Decline
    }

    /// A guard holds the call until the user decides. `None` means that there is no user to ask
    /// here, and the call then waits for an answer from elsewhere.
    async fn approve(&self, _call: &HeldCall) -> Option<ApprovalAnswer> {
        None
    }
}

impl ToolRoute {
    /// Calls the tool for a program. A JSON-RPC error of the server becomes an error of ours.
    pub(crate) async fn call_with_listener(
        &self,
        arguments: JsonObject,
        listener: Option<Arc<dyn CallListener>>,
    ) -> Result<RawJson> {
        let client = self.upstream.context.client_name.lock().clone();
        let client = client.unwrap_or_else(|| "the host program".into());
        self.call_as(client, arguments, listener).await
    }

    /// Like [`Self::call_with_listener`]. A guard's question names this client.
    pub(crate) async fn call_as(
        &self,
        client: Arc<str>,
        arguments: JsonObject,
        listener: Option<Arc<dyn CallListener>>,
    ) -> Result<RawJson> {
        // A server reports progress only for a request with a token.
        let params = RawObject::default()
            .with("arguments", &arguments)
            .with("_meta", &json!({"progressToken": 0}));
        let mut caller = self.upstream.program_caller(listener.clone());
        caller.name = client;
        let has_handlers = self.upstream.context.handlers.lock().is_some();
        if !has_handlers && !listener.is_some_and(|one| one.is_attended()) {
            caller.capabilities = self.upstream.unattended_capabilities();
        }
        let reply = self.call(params, &caller).await?;
        reply.map_err(|refusal| self.upstream.refusal(method::CALL_TOOL, &refusal))
    }
}

impl Upstream {
    /// The caller of a program's request, whose listener comes before the runtime's handlers.
    pub(super) fn program_caller(&self, listener: Option<Arc<dyn CallListener>>) -> Caller {
        let mut caller = Caller::default();
        let handlers = self.context.handlers.lock().clone();
        if listener.is_none() && handlers.is_none() {
            return caller;
        }
        if let Some(handlers) = &handlers {
            caller.log_level = handlers.log_level;
            if !listener.as_ref().is_some_and(|one| one.is_attended()) {
                caller.id = handlers.caller_id;
            }
        }
        if let Some(user) = listener.as_ref().and_then(|one| one.user()) {
            caller.id = user.0;
        }
        let adapter = Arc::new(ListenerAdapter {
            server: self.server().name.clone(),
            listener,
            handlers,
        });
        caller.own_approver = Some(adapter.clone());
        caller.listener = Some(adapter);
        caller
    }
}

/// Turns a server's messages into calls of a [`CallListener`], or else of the runtime's handlers.
struct ListenerAdapter {
    server: String,
    listener: Option<Arc<dyn CallListener>>,
    handlers: Option<Arc<HandlerRouter>>,
}

impl ListenerAdapter {
    /// The call's own listener, unless it has no user and the runtime has one.
    fn listener_for_questions(&self) -> Option<&Arc<dyn CallListener>> {
        let listener = self.listener.as_ref()?;
        let handlers = self.handlers.as_ref();
        let has_handler = handlers.is_some_and(|handlers| handlers.answers_elicitation());
        (listener.is_attended() || !has_handler).then_some(listener)
    }
}

#[async_trait]
impl Approver for ListenerAdapter {
    async fn ask(&self, call: &HeldCall) -> Result<ApprovalAnswer> {
        let answer = match &self.listener {
            Some(listener) => listener.approve(call).await,
            None => None,
        };
        answer.ok_or_else(|| Error::unsupported("questions about held calls"))
    }
}

#[async_trait]
impl Listener for ListenerAdapter {
    fn notified(&self, method: &str, params: RawObject) {
        if method == method::PROGRESS
            && let Some(listener) = &self.listener
        {
            match RawJson::of(&params).parse() {
                Some(progress) => listener.progressed(progress),
                None => tracing::warn!("dropped a malformed progress notification"),
            }
        } else if let Some(handlers) = &self.handlers {
            handlers.notified(&self.server, method, &params);
        }
    }

    async fn asked(&self, method: &str, params: RawObject) -> Reply {
        if method == method::ELICIT
            && let Some(listener) = self.listener_for_questions()
        {
            let question = Elicitation::read(&self.server, &params);
            let answer = listener.elicit(question.clone()).await;
            return Ok(question.result_for(answer));
        }
        match &self.handlers {
            Some(handlers) => handlers.asked(&self.server, method, params).await,
            None => default_reply(method),
        }
    }
}

fn with_defaults(mut values: JsonObject, fields: Vec<Parameter>) -> JsonObject {
    for field in fields {
        if let Some(default) = field.default_value {
            values.entry(field.name).or_insert(default);
        }
    }
    values
}
