//! Turns a tool call into a call on the bridge.

use openclaw_mcp_core::text::excerpt;
use openclaw_mcp_core::{
    Attachment, Bridge, ConversationQuery, Error, ErrorKind, EventQuery, OutgoingMessage, RawJson,
    RawObject, Result,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

struct Arguments(RawObject);

impl Arguments {
    /// Null counts as left out, as models often send it.
    fn optional<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let wrong = || {
            Error::new(
                ErrorKind::InvalidInput,
                format!("The argument \"{name}\" does not fit the tool's input schema."),
            )
        };
        if self.0.has(name) {
            self.0.get(name).ok_or_else(wrong)
        } else {
            Ok(None)
        }
    }

    fn required<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| {
            Error::new(
                ErrorKind::InvalidInput,
                format!("The argument \"{name}\" is missing."),
            )
        })
    }

    fn text(&self, name: &str) -> Result<String> {
        Some(self.required::<String>(name)?)
            .filter(|text| !text.is_empty())
            .ok_or_else(|| {
                Error::new(
                    ErrorKind::InvalidInput,
                    format!("The argument \"{name}\" is empty."),
                )
            })
    }

    fn conversations(&self) -> Result<ConversationQuery> {
        let mut query = ConversationQuery::default();
        (query.limit, query.search, query.channel) = (
            self.optional("limit")?,
            self.optional("search")?,
            self.optional("channel")?,
        );
        (query.include_derived_titles, query.include_last_message) = (
            self.optional("includeDerivedTitles")?,
            self.optional("includeLastMessage")?,
        );
        Ok(query)
    }

    fn events(&self) -> Result<EventQuery> {
        let mut query = EventQuery::default();
        (query.after_cursor, query.session_key) = (
            self.optional("after_cursor")?.unwrap_or(0),
            self.optional("session_key")?,
        );
        Ok(query)
    }

    fn message(&self) -> Result<OutgoingMessage> {
        let attachment = |file: Self| {
            Ok(Attachment {
                filename: file.text("filename")?,
                content_type: file.optional("content_type")?,
                base64: file.text("base64")?,
            })
        };
        let mut message = OutgoingMessage::default();
        (message.text, message.reply_to) = (
            self.optional("text")?.unwrap_or_default(),
            self.optional("reply_to")?,
        );
        message.attachment = self
            .optional("attachment")?
            .map(Self)
            .map(attachment)
            .transpose()?;
        Ok(message)
    }
}

fn named(key: &str, value: impl Serialize) -> RawJson {
    RawJson::of(&RawObject::default().with(key, &value))
}

/// The queue can be read while the Gateway is away, and its silence must not pass for a quiet chat.
fn with_outage(bridge: &Bridge, events: &impl Serialize) -> RawJson {
    match bridge.outage() {
        Some(outage) => RawJson::of(&RawObject::of(events).with("warning", &outage.with_advice())),
        None => RawJson::of(events),
    }
}

/// The tool's structured content.
pub async fn call(bridge: &Bridge, tool: &str, arguments: RawObject) -> Result<RawJson> {
    let given = Arguments(arguments);
    let (key, message_id) = (|| given.text("session_key"), || given.text("message_id"));
    Ok(match tool {
        "conversations_list" => named(
            "conversations",
            bridge.conversations(&given.conversations()?).await?,
        ),
        "conversation_get" => named("conversation", bridge.conversation(&key()?).await?),
        "messages_read" => named(
            "messages",
            bridge.messages(&key()?, given.optional("limit")?).await?,
        ),
        "attachments_fetch" => RawJson::of(
            &bridge
                .attachments(&key()?, &message_id()?, given.optional("limit")?)
                .await?,
        ),
        "events_poll" => with_outage(
            bridge,
            &bridge.poll_events(&given.events()?, given.optional("limit")?)?,
        ),
        "events_wait" => with_outage(
            bridge,
            &bridge
                .wait_for_event(&given.events()?, given.optional("timeout_ms")?)
                .await?,
        ),
        "permissions_list_open" => RawJson::of(&bridge.open_approvals().await?),
        "permissions_respond" => named(
            "result",
            bridge
                .respond(
                    given.required("kind")?,
                    &given.text("id")?,
                    given.required("decision")?,
                )
                .await?,
        ),
        "messages_send" => named("result", bridge.send(&key()?, &given.message()?).await?),
        "messages_edit" => named(
            "result",
            bridge
                .edit_message(&key()?, &message_id()?, &given.text("text")?)
                .await?,
        ),
        "messages_react" => named(
            "result",
            bridge
                .react(
                    &key()?,
                    &message_id()?,
                    &given.text("emoji")?,
                    given.optional("remove")?.unwrap_or(false),
                )
                .await?,
        ),
        "messages_delete" => named(
            "result",
            bridge.delete_message(&key()?, &message_id()?).await?,
        ),
        _ => {
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("There is no tool named \"{}\".", excerpt(tool, 80)),
            ));
        }
    })
}
