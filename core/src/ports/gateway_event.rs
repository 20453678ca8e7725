//! An event of a Gateway, kept as the frame that it came in. `bridge/frame.rs` decodes it.

use serde_json::Value;

/// An event of a Gateway. A transport makes one with [`Self::of_frame`].
#[derive(Debug)]
pub struct GatewayEvent {
    pub(crate) name: String,
    /// Counts the events of one connection from 1.
    pub(crate) seq: Option<u64>,
    /// Set if the event says that a message entered a session.
    pub(crate) message: Option<Box<SessionMessage>>,
    pub(crate) frame: EventFrame,
}

impl GatewayEvent {
    /// The event's name, such as `session.message`.
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// The text of an event's frame.
#[derive(Debug)]
pub(crate) struct EventFrame {
    pub text: Box<str>,
}

/// What the bridge needs to know of a message that entered a session.
#[derive(Debug)]
pub(crate) struct SessionMessage {
    pub session_key: String,
    /// The message's id in the transcript.
    pub id: Option<String>,
    /// The message's number in the transcript, counted from 1.
    pub seq: Option<u64>,
    /// When the Gateway recorded it, in milliseconds since 1970.
    pub time_ms: Option<u64>,
    pub role: Option<String>,
    /// The message's first text.
    pub text: Option<String>,
    pub is_from_owner: bool,
    pub sender_name: Option<String>,
    /// How many files came with the message, if any did.
    pub file_count: Option<u32>,
    /// The key of the `send` that this message is the transcript's copy of.
    pub idempotency_key: Option<String>,
    pub origin: MessageOrigin,
    /// The session's route when the event was sent.
    pub route: SessionRoute,
}

/// Where a session's answers go. A session that no chat has written to has none of this.
#[derive(Debug)]
pub(crate) struct SessionRoute {
    pub channel: Option<String>,
    pub to: Option<String>,
    pub account_id: Option<String>,
    /// A string or a number.
    pub thread_id: Option<Value>,
    /// The sender of the session's last inbound message, as the channel names senders.
    pub origin_from: Option<String>,
    /// The chat of the session's last inbound message.
    pub origin_to: Option<String>,
    /// The kind of that chat, such as `direct` or `group`.
    pub origin_chat_type: Option<String>,
}

/// Where a message came from.
#[derive(Debug)]
pub(crate) enum MessageOrigin {
    Chat(Box<ChatOrigin>),
    /// An operator typed it, or the Gateway made it, as for a heartbeat.
    Gateway,
    /// The message does not say. An agent's reply never does.
    NotRecorded,
}

/// What a message says of the chat that it came from. None of it is an address.
#[derive(Debug)]
pub(crate) struct ChatOrigin {
    /// The channel's name, in lower case.
    pub channel: String,
    /// A hash of the chat's identity, the same for all its messages.
    pub conversation_ref: Option<String>,
    pub account_id: Option<String>,
    pub sender_id: Option<String>,
    pub thread_id: Option<String>,
}
