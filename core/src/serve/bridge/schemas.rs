//! The bridge's tools, as a model sees them.

use serde_json::{Value, json};

/// What a tool does to the world.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Reads,
    /// Calling it twice does it twice.
    Adds,
    /// It can be undone, and calling it twice does it once.
    Marks,
    /// It cannot be undone.
    Replaces,
}

fn text(description: &str) -> Value {
    json!({"type": "string", "minLength": 1, "description": description})
}

fn count(default: u32, max: u32, what: &str) -> Value {
    let description = format!("{what} Default {default}.");
    json!({"type": "integer", "minimum": 1, "maximum": max, "description": description})
}

fn flag(description: &str) -> Value {
    json!({"type": "boolean", "description": description})
}

fn tool(
    name: &str,
    effect: Effect,
    description: &str,
    required: &[&str],
    properties: Value,
) -> Value {
    let annotations = json!({
        "readOnlyHint": effect == Effect::Reads,
        "destructiveHint": effect == Effect::Replaces,
        "idempotentHint": effect != Effect::Adds,
        "openWorldHint": true,
    });
    let schema = json!({"type": "object", "properties": properties, "required": required});
    json!({
        "name": name,
        "description": description,
        "inputSchema": schema,
        "annotations": annotations,
    })
}

fn session_key() -> Value {
    text("The conversation's sessionKey, from conversations_list or an event.")
}

/// The tools that change nothing.
pub(super) fn reading_tools() -> Vec<Value> {
    let after_cursor = json!({
        "type": "integer",
        "minimum": 0,
        "description": "Only events after this cursor. Default 0, the start of the queue.",
    });
    let only_session =
        json!({"type": "string", "description": "Only the messages of this conversation."});
    vec![
        tool(
            "conversations_list",
            Effect::Reads,
            "List the chats that can be read and answered, most recently active first. Start \
             here to find a sessionKey.",
            &[],
            json!({
                "limit": count(50, 500, "How many conversations."),
                "search": {
                    "type": "string",
                    "description": "Text to find in keys and names. Messages are not searched.",
                },
                "channel": {
                    "type": "string",
                    "description": "Only this channel, such as telegram or slack.",
                },
                "includeDerivedTitles": flag(
                    "Add a title made from the first message. Default true."
                ),
                "includeLastMessage": flag("Add the start of the last message. Default true."),
            }),
        ),
        tool(
            "conversation_get",
            Effect::Reads,
            "Give one conversation's channel, recipient and names, or the reason why a session \
             cannot be answered.",
            &["session_key"],
            json!({"session_key": session_key()}),
        ),
        tool(
            "messages_read",
            Effect::Reads,
            "Read a conversation's last messages, oldest first. A message's id is in \
             __openclaw.id.",
            &["session_key"],
            json!({
                "session_key": session_key(),
                "limit": count(20, 200, "How many messages."),
            }),
        ),
        tool(
            "attachments_fetch",
            Effect::Reads,
            "Describe the files, images and other non-text parts of one message, however old it \
             is.",
            &["session_key", "message_id"],
            json!({
                "session_key": session_key(),
                "message_id": text("The message's __openclaw.id, or an event's messageId."),
                "limit": count(
                    100, 200, "How far back to search on a Gateway that cannot look messages up."
                ),
            }),
        ),
        tool(
            "events_poll",
            Effect::Reads,
            "Give the messages and approvals that arrived since the bridge started, without \
             waiting. Pass next_cursor back as after_cursor. A gap means that older events have \
             left the queue of 1,000: use messages_read for those.",
            &[],
            json!({
                "after_cursor": after_cursor,
                "session_key": only_session,
                "limit": count(20, 200, "How many events."),
            }),
        ),
        tool(
            "events_wait",
            Effect::Reads,
            "Wait for the next message or approval. Pass the last event's cursor as \
             after_cursor. The event is null if the time ran out.",
            &[],
            json!({
                "after_cursor": after_cursor,
                "session_key": only_session,
                "timeout_ms": count(30_000, 300_000, "How long to wait."),
            }),
        ),
        tool(
            "permissions_list_open",
            Effect::Reads,
            "List the commands and plugin actions that wait for approval, oldest first.",
            &[],
            json!({}),
        ),
    ]
}

/// The tools that a read-only bridge leaves out.
pub(super) fn writing_tools() -> Vec<Value> {
    let message_id = text(
        "A message's __openclaw.id, an event's messageId, or the messageId that messages_send \
         returned.",
    );
    let file = json!({
        "filename": text("The file's name."),
        "content_type": text("Its media type."),
        "base64": text("Its bytes in base64, up to 10 MiB."),
    });
    vec![
        tool(
            "messages_send",
            Effect::Adds,
            "Send a message to the people in an existing conversation, in its own chat and thread.",
            &["session_key", "text"],
            json!({
                "session_key": session_key(),
                "text": text("The message, or the file's caption."),
                "reply_to": message_id,
                "attachment": {
                    "type": "object",
                    "description": "A file to send.",
                    "properties": file,
                    "required": ["filename", "base64"],
                },
            }),
        ),
        tool(
            "messages_edit",
            Effect::Replaces,
            "Replace the text of a message that was sent with messages_send.",
            &["session_key", "message_id", "text"],
            json!({
                "session_key": session_key(),
                "message_id": message_id,
                "text": text("The new text."),
            }),
        ),
        tool(
            "messages_react",
            Effect::Marks,
            "Add an emoji reaction to a message, or remove it. A channel may allow only some \
             emoji.",
            &["session_key", "message_id", "emoji"],
            json!({
                "session_key": session_key(),
                "message_id": message_id,
                "emoji": text("One emoji."),
                "remove": flag("Remove the reaction instead."),
            }),
        ),
        tool(
            "messages_delete",
            Effect::Replaces,
            "Delete a message from the chat, for good. The transcript keeps its copy.",
            &["session_key", "message_id"],
            json!({
                "session_key": session_key(),
                "message_id": message_id,
            }),
        ),
        tool(
            "permissions_respond",
            Effect::Replaces,
            "Allow or deny one open approval. Allowing lets the Gateway run that command or \
             action, so do it only on the user's word.",
            &["kind", "id", "decision"],
            json!({
                "kind": {
                    "type": "string",
                    "enum": ["exec", "plugin"],
                    "description": "The approval's kind.",
                },
                "id": text("Its id, from permissions_list_open or an event."),
                "decision": {
                    "type": "string",
                    "enum": ["allow-once", "allow-always", "deny"],
                    "description": "One of its request's allowedDecisions.",
                },
            }),
        ),
    ]
}
