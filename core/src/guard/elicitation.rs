//! Asks about a held call through the client that made it.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::ports::{ApprovalAnswer, Approver, HeldCall, Listener};
use crate::{Error, ErrorKind, JsonObject, RawObject, Result};

/// Puts the question to an MCP client as an elicitation.
pub(crate) struct ElicitationApprover {
    client: Arc<dyn Listener>,
}

#[derive(Deserialize)]
struct ElicitationResult {
    action: UserAction,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum UserAction {
    Accept,
    Decline,
    Cancel,
}

impl ElicitationApprover {
    /// `None` unless the client has declared that it can show a form.
    pub(crate) fn of(client: &Arc<dyn Listener>, capabilities: &JsonObject) -> Option<Self> {
        let Some(Value::Object(modes)) = capabilities.get("elicitation") else {
            return None;
        };
        // A client that names no mode has forms alone.
        let has_forms = modes.contains_key("form") || !modes.contains_key("url");
        has_forms.then(|| Self {
            client: client.clone(),
        })
    }
}

#[async_trait]
impl Approver for ElicitationApprover {
    async fn ask(&self, call: &HeldCall) -> Result<ApprovalAnswer> {
        let question = RawObject::of(&json!({
            "message": format!("Allow this tool call, once?\n{call}"),
            "requestedSchema": {"type": "object", "properties": {}},
        }));
        let reply = self.client.asked("elicitation/create", question).await;
        let result = reply.ok().and_then(|result| result.parse());
        let Some(ElicitationResult { action }) = result else {
            let message = "The client did not show the question.";
            return Err(Error::new(ErrorKind::Protocol, message));
        };
        match action {
            UserAction::Accept => Ok(ApprovalAnswer::Allow),
            UserAction::Decline | UserAction::Cancel => Ok(ApprovalAnswer::Deny),
        }
    }
}
