//! How a program that calls a tool gets the call's progress and answers its questions.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Caller, Parameter, ToolRoute, UserId, default_reply};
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
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Elicitation {
    /// What the server wants, in its own words.
    pub message: String,
    /// The fields to fill in.
    pub fields: Vec<Parameter>,
    /// A page to visit, in place of fields.
    pub url: Option<String>,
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

    /// Whether a user could answer a question. Calls without one need not take turns at a daemon.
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
        let mut caller = Caller {
            name: client,
            ..Caller::default()
        };
        if !listener.as_ref().is_some_and(|one| one.is_attended()) {
            caller.capabilities = self.upstream.unattended_capabilities();
        }
        if let Some(listener) = listener {
            if let Some(user) = listener.user() {
                caller.id = user.0;
            }
            let adapter = Arc::new(ListenerAdapter { listener });
            caller.own_approver = Some(adapter.clone());
            caller.listener = Some(adapter);
        }
        let reply = self.call(params, &caller).await?;
        reply.map_err(|refusal| self.upstream.refusal("tools/call", &refusal))
    }
}

/// Turns a server's messages into calls of a [`CallListener`].
struct ListenerAdapter {
    listener: Arc<dyn CallListener>,
}

#[async_trait]
impl Approver for ListenerAdapter {
    async fn ask(&self, call: &HeldCall) -> Result<ApprovalAnswer> {
        let answer = self.listener.approve(call).await;
        answer.ok_or_else(|| Error::unsupported("questions about held calls"))
    }
}

#[async_trait]
impl Listener for ListenerAdapter {
    fn notified(&self, method: &str, params: RawObject) {
        if method != "notifications/progress" {
            return;
        }
        match RawJson::of(&params).parse() {
            Some(progress) => self.listener.progressed(progress),
            None => tracing::warn!("dropped a malformed progress notification"),
        }
    }

    async fn asked(&self, method: &str, params: RawObject) -> Reply {
        if method != "elicitation/create" {
            return default_reply(method);
        }
        let fields = match params.get::<Value>("requestedSchema") {
            Some(schema) => Parameter::all_of(&schema),
            None => Vec::new(),
        };
        let question = Elicitation {
            message: params.get("message").unwrap_or_default(),
            fields: fields.clone(),
            url: params.get("url"),
        };
        let result = match self.listener.elicit(question).await {
            ElicitationAnswer::Accept(_) if params.has("url") => json!({"action": "accept"}),
            ElicitationAnswer::Accept(values) => {
                json!({"action": "accept", "content": with_defaults(values, fields)})
            }
            ElicitationAnswer::Decline => json!({"action": "decline"}),
            ElicitationAnswer::Cancel => json!({"action": "cancel"}),
        };
        Ok(result.into())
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
