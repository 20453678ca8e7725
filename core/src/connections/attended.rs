//! What a program that calls a tool hears meanwhile.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Caller, Parameter, Target, nobody_answers};
use crate::ports::{Listener, Reply};
use crate::{JsonObject, RawJson, RawObject, Result};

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
    /// What it wants, in its own words.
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
    /// The user walked away.
    Cancel,
}

/// Attends one call.
#[async_trait]
pub trait CallListener: Send + Sync {
    /// The server reports progress, which also restarts the call's timeout. It must not block.
    fn progressed(&self, _progress: Progress) {}

    /// The server asks the user. The timeout waits meanwhile.
    async fn elicit(&self, _question: Elicitation) -> ElicitationAnswer {
        ElicitationAnswer::Decline
    }
}

struct Attended(Arc<dyn CallListener>);

impl Target {
    /// The tool's result, with the server's JSON-RPC error as ours.
    pub(crate) async fn call_attended(
        &self,
        arguments: JsonObject,
        listener: Option<Arc<dyn CallListener>>,
    ) -> Result<RawJson> {
        let params = RawObject::default()
            .with("arguments", &arguments)
            .with("_meta", &json!({"progressToken": 0}));
        let caller = Caller {
            listener: listener.map(|listener| Arc::new(Attended(listener)) as _),
            ..Caller::default()
        };
        self.call(params, &caller)
            .await?
            .map_err(|refusal| self.upstream.refusal("tools/call", &refusal))
    }
}

#[async_trait]
impl Listener for Attended {
    fn notified(&self, method: &str, params: RawObject) {
        if let Some(progress) = (method == "notifications/progress")
            .then(|| RawJson::of(&params).parse())
            .flatten()
        {
            self.0.progressed(progress);
        }
    }

    async fn asked(&self, method: &str, params: RawObject) -> Reply {
        if method != "elicitation/create" {
            return nobody_answers(method);
        }
        let fields = Parameter::all_of(&params.get::<Value>("requestedSchema").unwrap_or_default());
        let question = Elicitation {
            message: params.get("message").unwrap_or_default(),
            fields: fields.clone(),
            url: params.get("url"),
        };
        let answer = match self.0.elicit(question).await {
            ElicitationAnswer::Accept(_) if params.has("url") => json!({"action": "accept"}),
            ElicitationAnswer::Accept(mut content) => {
                for (name, default) in fields
                    .into_iter()
                    .filter_map(|field| Some((field.name, field.default_value?)))
                {
                    content.entry(name).or_insert(default);
                }
                json!({"action": "accept", "content": content})
            }
            ElicitationAnswer::Decline => json!({"action": "decline"}),
            ElicitationAnswer::Cancel => json!({"action": "cancel"}),
        };
        Ok(answer.into())
    }
}
