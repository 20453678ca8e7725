//! Asks about a held call through the client that made it.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::mcp::method;
use crate::ports::{ApprovalAnswer, Approver, HeldCall, Listener};
use crate::{Error, ErrorKind, JsonObject, RawObject, Result};

/// Puts the question to an MCP client as an elicitation.
pub(crate) struct ElicitationApprover {
    client: Arc<dyn Listener>,
}

#[derive(Deserialize)]
struct ElicitationResult {
    action: UserAction,
    content: Option<Form>,
}

#[derive(Deserialize)]
struct Form {
    decision: Option<Decision>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Decision {
    Allow,
    Deny,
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
        // Codex with full access accepts a form without fields by itself, and shows nobody.
        let decision = json!({"type": "string", "title": "Decision", "enum": ["allow", "deny"]});
        let question = RawObject::of(&json!({
            "message": format!("Allow this tool call, once?\n{call}"),
            "requestedSchema": {"type": "object", "properties": {"decision": decision}},
        }));
        let reply = self.client.asked(method::ELICIT, question).await;
        let result = reply.ok().and_then(|result| result.parse());
        let Some(ElicitationResult { action, content }) = result else {
            let message = "The client did not show the question.";
            return Err(Error::new(ErrorKind::Protocol, message));
        };
        match (action, content.and_then(|form| form.decision)) {
            (UserAction::Accept, Some(Decision::Allow) | None) => Ok(ApprovalAnswer::Allow),
            (UserAction::Accept, Some(Decision::Deny))
            | (UserAction::Decline | UserAction::Cancel, _) => Ok(ApprovalAnswer::Deny),
        }
    }
}
