//! Turns a tool call into a call on the bridge.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::base::text::excerpt;
use crate::bridge::{Attachment, Bridge, ConversationQuery, EventQuery, OutgoingMessage};
use crate::serve::service::tool_error;
use crate::{Error, ErrorKind, RawJson, RawObject, Result};

/// The result of `tools/call`. A failure is a result too, which the model gets to read.
pub(super) async fn call(bridge: &Bridge, params: &RawObject) -> RawJson {
    let tool: String = params.get("name").unwrap_or_default();
    let arguments = Arguments {
        fields: params.get("arguments").unwrap_or_default(),
    };
    match structured_content(bridge, &tool, &arguments).await {
        Ok(data) => {
            // Some clients show a model only the text, so that holds the data too.
            let result = RawObject::default()
                .with("content", &json!([{"type": "text", "text": data.as_str()}]))
                .with("structuredContent", &data);
            RawJson::of(&result)
        }
        Err(error) => tool_error(&error.with_advice()),
    }
}

async fn structured_content(bridge: &Bridge, tool: &str, arguments: &Arguments) -> Result<RawJson> {
    match tool {
        "conversations_list" => {
            let query = arguments.conversation_query()?;
            Ok(field("conversations", bridge.conversations(&query).await?))
        }
        "conversation_get" => {
            let key = arguments.text("session_key")?;
            Ok(field("conversation", bridge.conversation(&key).await?))
        }
        "messages_read" => {
            let key = arguments.text("session_key")?;
            let limit = arguments.optional("limit")?;
            Ok(field("messages", bridge.messages(&key, limit).await?))
        }
        "attachments_fetch" => {
            let key = arguments.text("session_key")?;
            let message_id = arguments.text("message_id")?;
            let limit = arguments.optional("limit")?;
            let attachments = bridge.attachments(&key, &message_id, limit).await?;
            Ok(RawJson::of(&attachments))
        }
        "events_poll" => {
            let query = arguments.event_query()?;
            let page = bridge.poll_events(&query, arguments.optional("limit")?)?;
            Ok(with_outage(bridge, &page))
        }
        "events_wait" => {
            let query = arguments.event_query()?;
            let timeout_ms = arguments.optional("timeout_ms")?;
            let waited = bridge.wait_for_event(&query, timeout_ms).await?;
            Ok(with_outage(bridge, &waited))
        }
        "permissions_list_open" => Ok(RawJson::of(&bridge.open_approvals().await?)),
        "permissions_respond" => {
            let kind = arguments.required("kind")?;
            let id = arguments.text("id")?;
            let decision = arguments.required("decision")?;
            Ok(field("result", bridge.respond(kind, &id, decision).await?))
        }
        "messages_send" => {
            let key = arguments.text("session_key")?;
            let message = arguments.outgoing_message()?;
            Ok(field("result", bridge.send(&key, &message).await?))
        }
        "messages_edit" => {
            let key = arguments.text("session_key")?;
            let message_id = arguments.text("message_id")?;
            let text = arguments.text("text")?;
            let result = bridge.edit_message(&key, &message_id, &text).await?;
            Ok(field("result", result))
        }
        "messages_react" => {
            let key = arguments.text("session_key")?;
            let message_id = arguments.text("message_id")?;
            let emoji = arguments.text("emoji")?;
            let remove = arguments.optional("remove")?.unwrap_or(false);
            let result = bridge.react(&key, &message_id, &emoji, remove).await?;
            Ok(field("result", result))
        }
        "messages_delete" => {
            let key = arguments.text("session_key")?;
            let message_id = arguments.text("message_id")?;
            let result = bridge.delete_message(&key, &message_id).await?;
            Ok(field("result", result))
        }
        _ => {
            let message = format!("There is no tool named \"{}\".", excerpt(tool, 80));
            Err(Error::new(ErrorKind::NotFound, message))
        }
    }
}

/// An object with one field.
fn field(key: &str, value: impl Serialize) -> RawJson {
    RawJson::of(&RawObject::default().with(key, &value))
}

/// Adds a warning while the Gateway is away, so that an empty queue does not look like a quiet chat.
fn with_outage(bridge: &Bridge, events: &impl Serialize) -> RawJson {
    match bridge.outage() {
        Some(outage) => RawJson::of(&RawObject::of(events).with("warning", &outage.with_advice())),
        None => RawJson::of(events),
    }
}

/// The arguments of a tool call.
struct Arguments {
    fields: RawObject,
}

fn argument_error(name: &str, problem: &str) -> Error {
    Error::invalid_input(format!("The argument \"{name}\" {problem}."))
}

impl Arguments {
    /// An argument of `null` counts as left out, since models often send that.
    fn optional<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        if !self.fields.has(name) {
            return Ok(None);
        }
        self.fields
            .get(name)
            .ok_or_else(|| argument_error(name, "does not fit the tool's input schema"))
    }

    fn required<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.optional(name)?
            .ok_or_else(|| argument_error(name, "is missing"))
    }

    /// A string that is there and not empty.
    fn text(&self, name: &str) -> Result<String> {
        let text: String = self.required(name)?;
        if text.is_empty() {
            return Err(argument_error(name, "is empty"));
        }
        Ok(text)
    }

    fn conversation_query(&self) -> Result<ConversationQuery> {
        Ok(ConversationQuery {
            limit: self.optional("limit")?,
            search: self.optional("search")?,
            channel: self.optional("channel")?,
            include_derived_titles: self.optional("includeDerivedTitles")?,
            include_last_message: self.optional("includeLastMessage")?,
        })
    }

    fn event_query(&self) -> Result<EventQuery> {
        Ok(EventQuery {
            after_cursor: self.optional("after_cursor")?.unwrap_or(0),
            session_key: self.optional("session_key")?,
        })
    }

    fn outgoing_message(&self) -> Result<OutgoingMessage> {
        Ok(OutgoingMessage {
            text: self.optional("text")?.unwrap_or_default(),
            reply_to: self.optional("reply_to")?,
            attachment: self.attachment()?,
        })
    }

    fn attachment(&self) -> Result<Option<Attachment>> {
        let Some(fields) = self.optional("attachment")? else {
            return Ok(None);
        };
        let file = Self { fields };
        Ok(Some(Attachment {
            filename: file.text("filename")?,
            content_type: file.optional("content_type")?,
            base64: file.text("base64")?,
        }))
    }
}
