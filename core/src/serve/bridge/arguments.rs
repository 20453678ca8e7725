//! Reads the arguments of a tool call.

use serde::de::DeserializeOwned;

use crate::bridge::{
    AgentQuestion, Attachment, ChatQuestion, ConversationQuery, EventQuery, MessageQuery, NewChat,
    OutgoingMessage, SearchQuery,
};
use crate::{Error, RawObject, Result};

/// The arguments of a tool call.
pub(super) struct Arguments {
    fields: RawObject,
}

fn argument_error(name: &str, problem: &str) -> Error {
    Error::invalid_input(format!("The argument \"{name}\" {problem}."))
}

impl Arguments {
    /// The arguments in the parameters of `tools/call`.
    pub fn of(params: &RawObject) -> Self {
        Self {
            fields: params.get("arguments").unwrap_or_default(),
        }
    }

    /// An argument of `null` counts as left out, since models often send that.
    pub fn optional<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        if !self.fields.has(name) {
            return Ok(None);
        }
        self.fields
            .get(name)
            .ok_or_else(|| argument_error(name, "does not fit the tool's input schema"))
    }

    pub fn required<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.optional(name)?
            .ok_or_else(|| argument_error(name, "is missing"))
    }

    /// A string that is there and not empty.
    pub fn text(&self, name: &str) -> Result<String> {
        let text: String = self.required(name)?;
        if text.is_empty() {
            return Err(argument_error(name, "is empty"));
        }
        Ok(text)
    }

    pub fn conversation_query(&self) -> Result<ConversationQuery> {
        Ok(ConversationQuery {
            limit: self.optional("limit")?,
            search: self.optional("search")?,
            channel: self.optional("channel")?,
            include_derived_titles: self.optional("includeDerivedTitles")?,
            include_last_message: self.optional("includeLastMessage")?,
            unread: self.optional("unread")?,
        })
    }

    pub fn event_query(&self) -> Result<EventQuery> {
        Ok(EventQuery {
            after_cursor: self.optional("after_cursor")?.unwrap_or(0),
            session_key: self.optional("session_key")?,
            role: self.optional("role")?,
        })
    }

    pub fn outgoing_message(&self) -> Result<OutgoingMessage> {
        Ok(OutgoingMessage {
            text: self.optional("text")?.unwrap_or_default(),
            reply_to: self.optional("reply_to")?,
            attachment: self.attachment()?,
            expect_to: self.optional("expect_to")?,
        })
    }

    pub fn message_query(&self) -> Result<MessageQuery> {
        Ok(MessageQuery {
            limit: self.optional("limit")?,
            before: self.optional("before")?,
        })
    }

    pub fn search_query(&self) -> Result<SearchQuery> {
        Ok(SearchQuery {
            words: self.text("query")?,
            session_key: self.optional("session_key")?,
            limit: self.optional("limit")?,
        })
    }

    pub fn chat_question(&self) -> Result<ChatQuestion> {
        Ok(ChatQuestion {
            message: self.outgoing_message()?,
            timeout_ms: self.optional("timeout_ms")?,
        })
    }

    pub fn new_chat(&self) -> Result<NewChat> {
        Ok(NewChat {
            channel: self.text("channel")?,
            to: self.text("to")?,
            account_id: self.optional("account_id")?,
            text: self.text("text")?,
        })
    }

    pub fn agent_question(&self) -> Result<AgentQuestion> {
        Ok(AgentQuestion {
            text: self.text("text")?,
            session_key: self.optional("session_key")?,
            timeout_ms: self.optional("timeout_ms")?,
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
