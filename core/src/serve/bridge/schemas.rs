//! The bridge's tools, as a model sees them.

use serde_json::{Value, json};

use super::detail::Detail;
use crate::bridge::counts::{
    ANSWER_TIMEOUT_MS, CONVERSATIONS_TO_LIST, Count, EVENTS_TO_POLL, MESSAGES_TO_READ,
    MESSAGES_TO_SEARCH, REPLY_TIMEOUT_MS, RESULTS_TO_GIVE, WAIT_TIMEOUT_MS,
};

const OWN_CHAT_ONLY: &str = "It reaches the message's own chat, whoever wrote last, or is refused.";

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
    /// It can do anything, and calling it twice does it twice.
    Runs,
}

fn text(description: &str) -> Value {
    json!({"type": "string", "minLength": 1, "description": description})
}

fn count(count: &Count, what: &str) -> Value {
    let Count { default, max, .. } = count;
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
        "destructiveHint": matches!(effect, Effect::Replaces | Effect::Runs),
        "idempotentHint": !matches!(effect, Effect::Adds | Effect::Runs),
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

fn detail(default: Detail) -> Value {
    let default = match default {
        Detail::Compact => "compact",
        Detail::Full => "full",
    };
    let description = format!(
        "compact gives only ids, names and texts, in a small part of the space. Default {default}."
    );
    json!({"type": "string", "enum": ["compact", "full"], "description": description})
}

fn expect_to() -> Value {
    text(
        "The chat that this is meant for: the `to` of a user's message or of the conversation. \
         If it would go to another chat, nothing is sent.",
    )
}

/// The tools that change nothing.
pub(super) fn reading_tools(default_detail: Detail) -> Vec<Value> {
    let after_cursor = json!({
        "type": "integer",
        "minimum": 0,
        "description": "Only events after this cursor. Default 0, the start of the queue.",
    });
    let only_session =
        json!({"type": "string", "description": "Only the messages of this conversation."});
    let only_role = json!({
        "type": "string",
        "enum": ["user", "assistant"],
        "description": "Only messages with this role, and no approvals. A user's message has \
                        the chat that it came from as `to`. Pass the result's cursor as the next \
                        after_cursor.",
    });
    vec![
        tool(
            "conversations_list",
            Effect::Reads,
            "List the chats that can be read and answered, most recently active first. Start \
             here to find a sessionKey.",
            &[],
            json!({
                "limit": count(&CONVERSATIONS_TO_LIST, "How many conversations."),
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
                "unread": flag("Only the unread conversations, or with false only the read ones."),
                "detail": detail(default_detail),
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
                "limit": count(&MESSAGES_TO_READ, "How many messages."),
                "before": text(
                    "Only messages before the one with this id. To page back, pass the first \
                     message's id for as long as hasMore is true."
                ),
                "detail": detail(default_detail),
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
                    &MESSAGES_TO_SEARCH, "How far back to search on a Gateway that cannot look messages up."
                ),
                "include_content": flag(
                    "Also give the files themselves: images up to 5 MiB and text up to 256 KiB \
                     each, 10 MiB in all. Other kinds cannot be fetched."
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
                "limit": count(&EVENTS_TO_POLL, "How many events."),
                "role": only_role,
                "detail": detail(default_detail),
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
                "timeout_ms": count(&WAIT_TIMEOUT_MS, "How long to wait."),
                "role": only_role,
                "detail": detail(default_detail),
            }),
        ),
        tool(
            "permissions_list_open",
            Effect::Reads,
            "List the commands and plugin actions that wait for approval, oldest first.",
            &[],
            json!({}),
        ),
        tool(
            "messages_search",
            Effect::Reads,
            "Find messages by their text, best match first. To see what led to one, pass its \
             messageId to messages_read as before.",
            &["query"],
            json!({
                "query": text("Words that a message must all have, whole, in any order."),
                "session_key": only_session,
                "limit": count(&RESULTS_TO_GIVE, "How many results."),
            }),
        ),
    ]
}

/// The tools that a read-only bridge leaves out.
pub(super) fn writing_tools(default_detail: Detail) -> Vec<Value> {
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
            "Send a message to the people in an existing conversation, in its own chat and \
             thread. In a conversation marked shared, several people's chats have one session, \
             and a message goes to the chat that was active last. So to reach one person, give \
             reply_to, which goes to that message's own chat, or expect_to. The result's `to` \
             says who got it.",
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
                "expect_to": expect_to(),
            }),
        ),
        tool(
            "messages_edit",
            Effect::Replaces,
            &format!(
                "Replace the text of a message that was sent with messages_send. {OWN_CHAT_ONLY}"
            ),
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
            &format!(
                "Add an emoji reaction to a message, or remove it. A channel may allow only some \
                 emoji. {OWN_CHAT_ONLY}"
            ),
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
            &format!(
                "Delete a message from the chat, for good. The transcript keeps its copy. \
                 {OWN_CHAT_ONLY}"
            ),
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
        tool(
            "messages_ask",
            Effect::Adds,
            "Send a message as messages_send does, and wait for the next message that a user \
             writes in that same chat. Use this to ask a question: it never returns an earlier \
             message or another chat's. The reply is null if the time ran out; events_wait with \
             the result's cursor then waits on.",
            &["session_key", "text"],
            json!({
                "session_key": session_key(),
                "text": text("The question."),
                "reply_to": message_id,
                "expect_to": expect_to(),
                "timeout_ms": count(&REPLY_TIMEOUT_MS, "How long to wait for the reply."),
                "detail": detail(default_detail),
            }),
        ),
        tool(
            "conversation_mark_read",
            Effect::Marks,
            "Mark a conversation as read, for all of the Gateway's clients, until its next \
             message. The people in the chat are not told.",
            &["session_key"],
            json!({"session_key": session_key()}),
        ),
    ]
}

/// The tool that is offered if new chats are allowed.
pub(super) fn conversation_start() -> Value {
    tool(
        "conversation_start",
        Effect::Adds,
        "Send a message to any recipient on a channel, also one who has never written. A person's \
         chat may join a shared session, whose route then moves to that person.",
        &["channel", "to", "text"],
        json!({
            "channel": text("The channel, such as telegram or slack."),
            "to": text("The recipient's address there, such as a chat id or a phone number."),
            "text": text("The message."),
            "account_id": text("The Gateway's account to send from, if it has several."),
        }),
    )
}

/// The tool that is offered if asking the agent is allowed.
pub(super) fn agent_ask() -> Value {
    tool(
        "agent_ask",
        Effect::Runs,
        "Ask the Gateway's own agent, and wait for its answer, which goes to no chat. The agent \
         keeps its tools, so it may run commands or write to people. Text that starts with / \
         runs as a command.",
        &["text"],
        json!({
            "text": text("The question or the task."),
            "session_key": text(
                "The sessionKey of an earlier answer, to go on from it. Default a new session."
            ),
            "timeout_ms": count(&ANSWER_TIMEOUT_MS, "How long to wait for the answer."),
        }),
    )
}
