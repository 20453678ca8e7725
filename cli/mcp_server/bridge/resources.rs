//! Conversations and open approvals as resources, so that any client can be told of changes.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use openclaw_mcp_adapters::wire::ErrorCode;
use openclaw_mcp_core::ports::{Reply, RpcError};
use openclaw_mcp_core::{
    Bridge, Conversation, ConversationQuery, Error, ErrorKind, EventKind, RawJson, RawObject,
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::json;

use crate::mcp_server::Audience;

const APPROVALS: &str = "openclaw://approvals";
const CONVERSATIONS: &str = "openclaw://conversations";
const JSON: &str = "application/json";
/// What a URI template's expansion escapes.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
const MAX_KNOWN_CONVERSATIONS: usize = 10_000;
/// A burst of messages makes one round of notices.
const NOTICE_PAUSE: Duration = Duration::from_millis(50);

pub enum Resource {
    Approvals,
    Conversations,
    Conversation(String),
}

impl Resource {
    pub fn at(uri: &str) -> Result<Self, RpcError> {
        match (
            uri,
            uri.strip_prefix(CONVERSATIONS)
                .and_then(|rest| rest.strip_prefix('/')),
        ) {
            (APPROVALS, _) => Ok(Self::Approvals),
            (CONVERSATIONS, _) => Ok(Self::Conversations),
            (_, Some(key)) => Ok(Self::Conversation(
                percent_decode_str(key).decode_utf8_lossy().into(),
            )),
            _ => Err(not_found(uri, "There is no such resource.".into())),
        }
    }
}

fn not_found(uri: &str, message: String) -> RpcError {
    RpcError {
        code: ErrorCode::RESOURCE_NOT_FOUND.0,
        message,
        data: Some(json!({"uri": uri}).into()),
    }
}

fn uri_of(session_key: &str) -> String {
    format!(
        "{CONVERSATIONS}/{}",
        utf8_percent_encode(session_key, RESERVED)
    )
}

async fn all_conversations(bridge: &Bridge) -> Result<Vec<Conversation>, Error> {
    let mut query = ConversationQuery::default();
    (
        query.limit,
        query.include_last_message,
        query.include_derived_titles,
    ) = (Some(500), Some(false), Some(false));
    bridge.conversations(&query).await
}

pub async fn list(bridge: &Bridge) -> Reply {
    let resource = |uri: &str, name: &str, description: &str| json!({"uri": uri, "name": name, "description": description, "mimeType": JSON});
    let mut resources = vec![
        resource(
            APPROVALS,
            "Open approvals",
            "The approvals that wait for a decision.",
        ),
        resource(
            CONVERSATIONS,
            "Conversations",
            "The 500 most recent conversations. It changes with every message.",
        ),
    ];
    // Clients hear of the others once the Gateway is there.
    for conversation in all_conversations(bridge).await.unwrap_or_default() {
        let name = conversation
            .label
            .as_ref()
            .or(conversation.display_name.as_ref())
            .unwrap_or(&conversation.session_key);
        resources.push(resource(
            &uri_of(&conversation.session_key),
            name,
            &format!(
                "The last messages of a conversation on {}.",
                conversation.channel
            ),
        ));
    }
    Ok(json!({"resources": resources}).into())
}

pub fn templates() -> RawJson {
    let template = format!("{CONVERSATIONS}/{{session_key}}");
    json!({"resourceTemplates": [{"uriTemplate": template, "name": "Conversation", "description": "A conversation's route and its last 20 messages.", "mimeType": JSON}]}).into()
}

pub async fn read(bridge: &Bridge, uri: &str) -> Reply {
    let content = async |resource| match resource {
        Resource::Approvals => Ok::<_, Error>(RawJson::of(&bridge.open_approvals().await?)),
        Resource::Conversations => {
            Ok(json!({"conversations": all_conversations(bridge).await?}).into())
        }
        Resource::Conversation(key) => {
            let route =
                RawObject::default().with("conversation", &bridge.conversation(&key).await?);
            Ok(RawJson::of(
                &route.with("messages", &bridge.messages(&key, None).await?),
            ))
        }
    };
    let content = content(Resource::at(uri)?).await.map_err(|error| {
        if error.kind() == ErrorKind::NotFound {
            not_found(uri, error.with_advice())
        } else {
            error.into()
        }
    })?;
    Ok(json!({"contents": [{"uri": uri, "mimeType": JSON, "text": content.as_str()}]}).into())
}

/// Turns events into notices, for as long as it is polled.
pub async fn announce_changes(bridge: Bridge, audience: Arc<Audience>) {
    let (mut cursor, mut known) = (0, HashSet::new());
    loop {
        let (events, has_subscribers) = (
            bridge.glance_after(cursor).await,
            audience.has_subscribers(),
        );
        for event in events {
            let has_missed = std::mem::replace(&mut cursor, event.cursor) + 1 < event.cursor;
            if has_missed || (event.kind == EventKind::MessageGap && event.session_key.is_none()) {
                audience.every_resource_updated();
            }
            if event
                .conversation
                .as_ref()
                .is_some_and(|route| !known.contains(&route.session_key))
            {
                if known.len() >= MAX_KNOWN_CONVERSATIONS {
                    known.clear();
                }
                known.extend(event.session_key.clone());
                audience.list_changed("resources");
            }
            let changed = match &event.session_key {
                _ if !has_subscribers || event.kind == EventKind::ClaudePermissionRequest => {
                    continue;
                }
                // A client may have written the key into the template without escaping it.
                Some(key) => vec![
                    uri_of(key),
                    format!("{CONVERSATIONS}/{key}"),
                    CONVERSATIONS.into(),
                ],
                None => vec![APPROVALS.into()],
            };
            changed
                .iter()
                .for_each(|uri| audience.resource_updated(&RawObject::default().with("uri", uri)));
        }
        if bridge.last_cursor() == cursor {
            tokio::time::sleep(NOTICE_PAUSE).await;
        }
    }
}
