//! Claude Code's channel: inbound messages are pushed into its session, and its permission prompts go out.

use openclaw_mcp_adapters::wire;
use openclaw_mcp_core::{Bridge, Event, PermissionRequest};
use serde::Serialize;
use serde_json::json;
use tokio::sync::mpsc::Sender;

use crate::output;

const MESSAGE: &str = "notifications/claude/channel";
const PERMISSION: &str = "notifications/claude/channel/permission";
pub const PERMISSION_REQUEST: &str = "notifications/claude/channel/permission_request";

#[derive(Serialize)]
struct Push<'a> {
    content: &'a str,
    meta: Meta<'a>,
}

#[derive(Serialize)]
struct Meta<'a> {
    session_key: &'a str,
    channel: &'a str,
    to: &'a str,
    account_id: &'a str,
    thread_id: String,
    message_id: &'a str,
}

/// Reads the queue at the client's own pace, so a slow one holds nothing up.
pub async fn push_messages(bridge: Bridge, mut cursor: u64, outbox: Sender<String>) {
    loop {
        for event in bridge.glance_after(cursor).await {
            if std::mem::replace(&mut cursor, event.cursor) + 1 < event.cursor {
                output::warn(&format!(
                    "A client read too slowly, and was not pushed the events before cursor {cursor}."
                ));
            }
            if let Some(text) = notification(&event)
                && outbox.send(text).await.is_err()
            {
                return;
            }
        }
    }
}

/// Only what a user wrote in a chat that can be answered.
fn notification(event: &Event) -> Option<String> {
    let route = event
        .conversation
        .as_ref()
        .filter(|_| event.role.as_deref() == Some("user"))?;
    let meta = Meta {
        session_key: &route.session_key,
        channel: &route.channel,
        to: &route.to,
        account_id: route.account_id.as_deref().unwrap_or_default(),
        thread_id: route.thread().unwrap_or_default(),
        message_id: event.message_id.as_deref().unwrap_or_default(),
    };
    Some(wire::notification(
        MESSAGE,
        &Push {
            content: event.text.as_deref().unwrap_or("[non-text message]"),
            meta,
        },
    ))
}

/// The verdict waits until the client takes it.
pub fn relay_permission(
    bridge: &Bridge,
    request: PermissionRequest,
    outbox: Sender<String>,
) -> impl Future<Output = ()> + use<> {
    let (request_id, verdict) = (request.request_id.clone(), bridge.ask_permission(request));
    async move {
        if let Some(is_allowed) = verdict.await {
            let _ = outbox
                .send(wire::notification(
                    PERMISSION,
                    &json!({"request_id": request_id, "behavior": if is_allowed { "allow" } else { "deny" }}),
                ))
                .await;
        }
    }
}
