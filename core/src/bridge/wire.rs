//! What the bridge reads of a Gateway's answers. A field of an odd type counts as left out.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::base::tolerant::{items, or_default, text};
use crate::ports::{ChatOrigin, MessageOrigin};
use crate::{JsonObject, RawJson};

/// The answer as a `T`. An answer that is no object has none of its fields.
pub(super) fn read<T: DeserializeOwned + Default>(answer: &RawJson) -> T {
    answer.parse().unwrap_or_else(|| {
        let expected = std::any::type_name::<T>();
        tracing::debug!(expected, "the Gateway sent a value of another shape");
        T::default()
    })
}

/// The result of `sessions.list`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct SessionPage {
    #[serde(deserialize_with = "items")]
    pub sessions: Vec<SessionRow>,
    #[serde(deserialize_with = "or_default")]
    pub has_more: bool,
    #[serde(deserialize_with = "or_default")]
    pub next_offset: Option<u64>,
}

/// The result of `sessions.describe`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Described {
    #[serde(deserialize_with = "or_default")]
    pub session: Option<SessionRow>,
}

/// One session.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct SessionRow {
    #[serde(deserialize_with = "text")]
    pub key: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub delivery_context: DeliveryContext,
    #[serde(deserialize_with = "or_default")]
    pub origin: Origin,
    #[serde(deserialize_with = "text")]
    pub channel: Option<String>,
    #[serde(deserialize_with = "text")]
    pub last_channel: Option<String>,
    #[serde(deserialize_with = "text")]
    pub last_to: Option<String>,
    #[serde(deserialize_with = "text")]
    pub last_account_id: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub last_thread_id: Option<Value>,
    #[serde(deserialize_with = "text")]
    pub label: Option<String>,
    #[serde(deserialize_with = "text")]
    pub display_name: Option<String>,
    #[serde(deserialize_with = "text")]
    pub derived_title: Option<String>,
    #[serde(deserialize_with = "text")]
    pub last_message_preview: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub updated_at: Option<u64>,
    #[serde(deserialize_with = "or_default")]
    pub pinned: bool,
    #[serde(deserialize_with = "or_default")]
    pub unread: Option<bool>,
}

/// A session's route.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct DeliveryContext {
    #[serde(deserialize_with = "text")]
    pub channel: Option<String>,
    #[serde(deserialize_with = "text")]
    pub to: Option<String>,
    #[serde(deserialize_with = "text")]
    pub account_id: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub thread_id: Option<Value>,
}

/// Where a session's last inbound message came from.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Origin {
    #[serde(deserialize_with = "text")]
    pub provider: Option<String>,
    #[serde(deserialize_with = "text")]
    pub from: Option<String>,
    #[serde(deserialize_with = "text")]
    pub chat_type: Option<String>,
    #[serde(deserialize_with = "text")]
    pub to: Option<String>,
    #[serde(deserialize_with = "text")]
    pub account_id: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub thread_id: Option<Value>,
}

/// The result of `sessions.get`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct History {
    messages: Vec<RawJson>,
}

/// The messages in a result of `sessions.get`, oldest first.
pub(super) fn messages_in(history: &RawJson) -> Vec<StoredMessage> {
    let history: History = read(history);
    let messages = history.messages.into_iter();
    messages.map(StoredMessage::new).collect()
}

/// The result of `chat.message.get`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Lookup {
    #[serde(deserialize_with = "or_default")]
    pub ok: bool,
    pub message: Option<RawJson>,
}

/// A message of a transcript, as the Gateway sent it and as the bridge reads it.
pub(super) struct StoredMessage {
    pub raw: RawJson,
    pub fields: Message,
}

impl StoredMessage {
    pub(super) fn new(raw: RawJson) -> Self {
        let fields = read(&raw);
        Self { raw, fields }
    }
}

/// One message, in a transcript or an event.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Message {
    #[serde(deserialize_with = "text")]
    id: Option<String>,
    #[serde(deserialize_with = "text")]
    pub role: Option<String>,
    #[serde(rename = "content", deserialize_with = "first_text")]
    pub text: Option<String>,
    #[serde(deserialize_with = "or_default")]
    timestamp: Option<u64>,
    /// The key of the `send` that this message is the transcript's copy of.
    #[serde(deserialize_with = "text")]
    pub idempotency_key: Option<String>,
    #[serde(deserialize_with = "or_default")]
    provenance: Option<Provenance>,
    #[serde(rename = "__openclaw")]
    pub record: Option<Record>,
}

/// What made a message with the role `user`, if that was no user.
#[derive(Deserialize)]
struct Provenance {
    kind: String,
}

/// What OpenClaw records beside a message.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Record {
    #[serde(deserialize_with = "text")]
    id: Option<String>,
    #[serde(deserialize_with = "or_default")]
    seq: Option<u64>,
    #[serde(deserialize_with = "or_default")]
    record_timestamp_ms: Option<u64>,
    #[serde(deserialize_with = "or_default")]
    pub sender_is_owner: Option<bool>,
    #[serde(deserialize_with = "text")]
    sender_id: Option<String>,
    #[serde(deserialize_with = "text")]
    sender_name: Option<String>,
    #[serde(deserialize_with = "or_default")]
    sender_identity: SenderIdentity,
    #[serde(deserialize_with = "or_default")]
    media: Vec<IgnoredAny>,
    transport: Option<Transport>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct SenderIdentity {
    /// The Gateway's account that received the message.
    #[serde(deserialize_with = "text")]
    account_id: Option<String>,
}

/// How an inbound message arrived.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Transport {
    #[serde(deserialize_with = "text")]
    message_id: Option<String>,
    #[serde(deserialize_with = "text")]
    channel: Option<String>,
    #[serde(deserialize_with = "text")]
    conversation_ref: Option<String>,
    #[serde(deserialize_with = "text")]
    thread_id: Option<String>,
    /// The Gateway's clients through which an operator typed the message.
    clients: Option<IgnoredAny>,
}

impl Message {
    /// The message's id in the transcript.
    pub(super) fn id(&self) -> Option<&str> {
        let recorded = self.record.as_ref().and_then(|record| record.id.as_deref());
        self.id.as_deref().or(recorded)
    }

    /// The message's number in the transcript, counted from 1.
    pub(super) fn seq(&self) -> Option<u64> {
        self.record.as_ref()?.seq
    }

    /// When the message entered the transcript, by the Gateway's clock.
    pub(super) fn time_ms(&self) -> Option<u64> {
        let record = self.record.as_ref();
        let recorded = record.and_then(|record| record.record_timestamp_ms);
        recorded.or(self.timestamp)
    }

    /// The id that the channel gave an inbound message.
    pub(super) fn channel_message_id(&self) -> Option<&str> {
        let transport = self.record.as_ref()?.transport.as_ref()?;
        transport.message_id.as_deref()
    }

    pub(super) fn is_from_user(&self) -> bool {
        self.role.as_deref() == Some("user")
    }

    pub(super) fn sender_name(&self) -> Option<String> {
        self.record.as_ref()?.sender_name.clone()
    }

    /// How many files came with the message, if any did.
    pub(super) fn file_count(&self) -> Option<u32> {
        match self.record.as_ref()?.media.len() {
            0 => None,
            count => count.try_into().ok(),
        }
    }

    pub(super) fn origin(&self) -> MessageOrigin {
        if let Some(provenance) = &self.provenance
            && provenance.kind != "external_user"
        {
            return MessageOrigin::Gateway;
        }
        let Some(record) = &self.record else {
            return MessageOrigin::NotRecorded;
        };
        let Some(transport) = &record.transport else {
            return MessageOrigin::NotRecorded;
        };
        match transport.channel.as_deref() {
            _ if transport.clients.is_some() => MessageOrigin::Gateway,
            Some("webchat") => MessageOrigin::Gateway,
            None => MessageOrigin::NotRecorded,
            Some(channel) => MessageOrigin::Chat(Box::new(ChatOrigin {
                channel: channel.to_lowercase(),
                conversation_ref: transport.conversation_ref.clone(),
                account_id: record.sender_identity.account_id.clone(),
                sender_id: record.sender_id.clone(),
                thread_id: transport.thread_id.clone(),
            })),
        }
    }

    /// Whether a person or the agent wrote it. A transcript also holds the results of tools.
    pub(super) fn is_part_of_the_chat(&self) -> bool {
        matches!(self.role.as_deref(), Some("user" | "assistant"))
    }
}

/// A message's content is a string, or a list of blocks.
fn first_text<'de, D: Deserializer<'de>>(content: D) -> Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    struct TextBlock {
        text: String,
    }

    let content = <&RawValue>::deserialize(content)?.get();
    if content.starts_with('"') {
        return Ok(serde_json::from_str(content).ok());
    }
    let blocks: Vec<&RawValue> = serde_json::from_str(content).unwrap_or_default();
    let first = blocks
        .iter()
        .find_map(|block| serde_json::from_str::<TextBlock>(block.get()).ok());
    Ok(first.map(|block| block.text))
}

/// The parts of a message that may be attachments.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct MessageParts {
    #[serde(deserialize_with = "items")]
    pub content: Vec<JsonObject>,
    #[serde(rename = "__openclaw", deserialize_with = "or_default")]
    pub record: RecordedMedia,
}

/// The files that came with an inbound message.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct RecordedMedia {
    #[serde(deserialize_with = "items")]
    pub media: Vec<JsonObject>,
}
