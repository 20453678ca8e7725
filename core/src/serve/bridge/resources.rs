//! Conversations and open approvals as resources, so that any client can be told of changes.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use crate::bridge::{Bridge, Conversation, ConversationQuery};
use crate::mcp::{Reply, RpcError};
use crate::{ErrorKind, RawJson, RawObject, Result};

pub(super) const APPROVALS: &str = "openclaw://approvals";
pub(super) const CONVERSATIONS: &str = "openclaw://conversations";
const JSON: &str = "application/json";
/// The characters that the expansion of a URI template escapes.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// What a URI of ours names.
pub(super) enum Resource {
    Approvals,
    Conversations,
    Conversation { session_key: String },
}

impl Resource {
    pub fn at(uri: &str) -> Result<Self, RpcError> {
        match uri {
            APPROVALS => return Ok(Self::Approvals),
            CONVERSATIONS => return Ok(Self::Conversations),
            _ => {}
        }
        let escaped_key = uri
            .strip_prefix(CONVERSATIONS)
            .and_then(|rest| rest.strip_prefix('/'))
            .ok_or_else(|| not_found(uri, "There is no such resource.".into()))?;
        let session_key = percent_decode_str(escaped_key).decode_utf8_lossy().into();
        Ok(Self::Conversation { session_key })
    }

    async fn content(&self, bridge: &Bridge) -> Result<RawJson> {
        match self {
            Self::Approvals => Ok(RawJson::of(&bridge.open_approvals().await?)),
            Self::Conversations => {
                let conversations = recent_conversations(bridge).await?;
                Ok(json!({"conversations": conversations}).into())
            }
            Self::Conversation { session_key } => {
                let conversation = bridge.conversation(session_key).await?;
                let messages = bridge.messages(session_key, None).await?;
                let content = RawObject::default()
                    .with("conversation", &conversation)
                    .with("messages", &messages);
                Ok(RawJson::of(&content))
            }
        }
    }
}

fn not_found(uri: &str, message: String) -> RpcError {
    RpcError {
        code: RpcError::RESOURCE_NOT_FOUND,
        message,
        data: Some(json!({"uri": uri}).into()),
    }
}

/// The URI of a conversation.
pub(super) fn uri_of(session_key: &str) -> String {
    let escaped_key = utf8_percent_encode(session_key, RESERVED);
    format!("{CONVERSATIONS}/{escaped_key}")
}

async fn recent_conversations(bridge: &Bridge) -> Result<Vec<Conversation>> {
    let query = ConversationQuery {
        limit: Some(500),
        include_last_message: Some(false),
        include_derived_titles: Some(false),
        ..ConversationQuery::default()
    };
    bridge.conversations(&query).await
}

fn listed(uri: &str, name: &str, description: &str) -> Value {
    json!({"uri": uri, "name": name, "description": description, "mimeType": JSON})
}

/// The result of `resources/list`.
pub(super) async fn list(bridge: &Bridge) -> RawJson {
    let mut resources = vec![
        listed(
            APPROVALS,
            "Open approvals",
            "The approvals that wait for a decision.",
        ),
        listed(
            CONVERSATIONS,
            "Conversations",
            "The 500 most recent conversations. It changes with every message.",
        ),
    ];
    // While the Gateway is away, only those two are listed. Clients are notified when it is back.
    let conversations = recent_conversations(bridge).await.unwrap_or_else(|error| {
        tracing::debug!(kind = ?error.kind(), "listed the resources without conversations");
        Vec::new()
    });
    for conversation in conversations {
        let name = conversation
            .label
            .as_ref()
            .or(conversation.display_name.as_ref())
            .unwrap_or(&conversation.session_key);
        let channel = &conversation.channel;
        let description = format!("The last messages of a conversation on {channel}.");
        let uri = uri_of(&conversation.session_key);
        resources.push(listed(&uri, name, &description));
    }
    json!({"resources": resources}).into()
}

/// The result of `resources/templates/list`.
pub(super) fn templates() -> RawJson {
    let template = json!({
        "uriTemplate": format!("{CONVERSATIONS}/{{session_key}}"),
        "name": "Conversation",
        "description": "A conversation's route and its last 20 messages.",
        "mimeType": JSON,
    });
    json!({"resourceTemplates": [template]}).into()
}

/// The reply to `resources/read`.
pub(super) async fn read(bridge: &Bridge, uri: &str) -> Reply {
    match Resource::at(uri)?.content(bridge).await {
        Ok(content) => {
            let item = json!({"uri": uri, "mimeType": JSON, "text": content.as_str()});
            Ok(json!({"contents": [item]}).into())
        }
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(not_found(uri, error.with_advice()))
        }
        Err(error) => Err(error.into()),
    }
}
