//! Claude Code's channel: chat messages are pushed to it, and its permission prompts go out.

use serde::Serialize;
use serde_json::json;

use crate::bridge::{Bridge, Conversation, Event, PermissionRequest};
use crate::serve::session::Session;
use crate::{RawJson, RawObject, mcp};

const MESSAGE: &str = "notifications/claude/channel";
const PERMISSION: &str = "notifications/claude/channel/permission";
pub(super) const PERMISSION_REQUEST: &str = "notifications/claude/channel/permission_request";

#[derive(Serialize)]
struct Push<'a> {
    content: &'a str,
    meta: PushMeta<'a>,
}

#[derive(Serialize)]
struct PushMeta<'a> {
    session_key: &'a str,
    channel: &'a str,
    to: &'a str,
    account_id: &'a str,
    thread_id: String,
    message_id: &'a str,
}

/// Pushes messages for as long as the session lasts.
///
/// The event queue is read at the client's own pace, so a slow client holds nothing up.
pub(super) fn start_pushing(bridge: &Bridge, session: &Session) {
    let bridge = bridge.clone();
    let context = session.server.context.clone();
    let outbox = session.outbox.clone();
    let mut cursor = if context.is_shared {
        bridge.newest_cursor()
    } else {
        0
    };
    session.run_in_background(async move {
        loop {
            for event in bridge.events_after(cursor).await {
                if event.cursor > cursor + 1 {
                    context.observer.warning(&format!(
                        "A client read too slowly, and was not pushed the events before cursor {}.",
                        event.cursor
                    ));
                }
                cursor = event.cursor;
                if let Some(text) = push_for(&event)
                    && outbox.send(text).await.is_err()
                {
                    return;
                }
            }
        }
    });
}

/// Only what a user wrote in a chat, or in a session that has a route, is pushed.
fn push_for(event: &Event) -> Option<String> {
    if event.role.as_deref() != Some("user") {
        return None;
    }
    if event.conversation.is_none() && event.channel.is_none() {
        return None;
    }
    let chat_without_address;
    let chat = match &event.conversation {
        Some(chat) if event.to.is_some() || !chat.is_shared() => chat,
        // The route of a shared session may be another person's chat, so it is not named.
        _ => {
            chat_without_address = Conversation {
                channel: event.channel.clone().unwrap_or_default(),
                ..Conversation::default()
            };
            &chat_without_address
        }
    };
    let push = Push {
        content: event.text.as_deref().unwrap_or("[non-text message]"),
        meta: PushMeta {
            session_key: event.session_key.as_deref()?,
            channel: &chat.channel,
            to: &chat.to,
            account_id: chat.account_id.as_deref().unwrap_or_default(),
            thread_id: chat.thread().unwrap_or_default(),
            message_id: event.message_id.as_deref().unwrap_or_default(),
        },
    };
    Some(mcp::notification(MESSAGE, &push))
}

/// Queues a permission prompt, and sends the client the owner's verdict when that comes.
pub(super) fn relay_permission(bridge: &Bridge, session: &Session, params: &RawObject) {
    let Some(request) = RawJson::of(params).parse::<PermissionRequest>() else {
        tracing::warn!("dropped a permission request that lacks a field");
        return;
    };
    let verdict = bridge.ask_permission(request.clone());
    let bridge = bridge.clone();
    let observer = session.server.context.observer.clone();
    let outbox = session.outbox.clone();
    session.run_in_background(async move {
        if let Err(error) = bridge.send_permission_prompt(&request).await {
            let reason = error.with_advice();
            observer.warning(&format!(
                "A permission prompt was not sent to its chat. {reason}"
            ));
        }
        let Some(is_allowed) = verdict.await else {
            return;
        };
        let behavior = if is_allowed { "allow" } else { "deny" };
        let params = json!({"request_id": request.request_id, "behavior": behavior});
        let text = mcp::notification(PERMISSION, &params);
        if outbox.send(text).await.is_err() {
            tracing::warn!("dropped a verdict for a client that has left");
        }
    });
}
