//! The events that a bridge's callers see, and the queries for them.

use serde::{Deserialize, Serialize};

use super::Conversation;
use crate::RawJson;

/// What happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum EventKind {
    /// A message entered a session.
    #[default]
    Message,
    /// A command waits for approval.
    ExecApprovalRequested,
    /// A command's approval was settled.
    ExecApprovalResolved,
    /// A plugin waits for approval.
    PluginApprovalRequested,
    /// A plugin's approval was settled.
    PluginApprovalResolved,
    /// Claude Code asks for a permission, which the owner can give from a chat.
    ClaudePermissionRequest,
    /// Messages of this session, or with no key of any, arrived while the link was down and are not
    /// in the queue.
    MessageGap,
}

/// One event. Which fields it has depends on its type.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct Event {
    /// Its place in the queue, counted from 1.
    pub cursor: u64,
    /// What happened.
    #[serde(rename = "type")]
    pub kind: EventKind,
    /// The session of a message or a gap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_key: Option<String>,
    /// The message's route, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<Conversation>,
    /// The message's id in the transcript.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message_id: Option<String>,
    /// Its number there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message_seq: Option<u64>,
    /// Who wrote it: `user` or `assistant`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// Its first text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The Gateway's payload, of a message or an approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raw: Option<RawJson>,
    /// The id of Claude's request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
    /// The tool that Claude wants to use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_name: Option<String>,
    /// What for.
    /// It is Claude's own description of the tool call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// With which input.
    /// It is the start of the tool call's arguments, as JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_preview: Option<String>,
    /// The chat that a user's message came from, such as `telegram:1001`, where that is known.
    /// `conversation` is then that chat too, and otherwise the session's route.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub to: Option<String>,
    /// The channel that a user's message came from, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub channel: Option<String>,
    /// The name of the user who wrote the message.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub sender_name: Option<String>,
    /// How many files came with the message, if any did.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub file_count: Option<u32>,
}

/// Which events are wanted.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct EventQuery {
    /// Only those after this cursor.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub after_cursor: u64,
    /// Only the messages of this session.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub session_key: Option<String>,
    /// Only the messages with this role: `user` or `assistant`.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub role: Option<String>,
}

/// Says that events after the requested cursor have left the queue.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Gap {
    /// The cursor that was asked for.
    pub requested_after_cursor: u64,
    /// The first that is still there.
    pub oldest_available_cursor: u64,
    /// True if this run of the bridge never gave that cursor out.
    /// The events then start with the oldest.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub earlier_run: Option<bool>,
}

/// Events in order.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct EventPage {
    /// The events.
    pub events: Vec<Event>,
    /// The cursor to go on from.
    pub next_cursor: u64,
    /// Set if earlier ones were missed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
}

/// The end of a wait.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct WaitedEvent {
    /// The event, unless the time ran out.
    #[cfg_attr(feature = "typescript", ts(optional = false))]
    pub event: Option<Event>,
    /// Set if earlier ones were missed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
    /// The cursor to go on from.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub cursor: u64,
}
