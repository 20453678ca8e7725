//! The Gateway's sessions that have a route to a chat, and their messages.

use std::collections::HashSet;
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Bridge;
use super::queue::within;
use crate::base::json::text_of;
use crate::base::text::excerpt;
use crate::{Error, ErrorKind, RawJson, RawObject, Result};

pub(super) const MAX_MESSAGES: u32 = 200;
const MAX_CONVERSATIONS: u32 = 500;
const MAX_PAGES: usize = 200;

/// A session with the route along which it is answered.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct Conversation {
    /// Its key, which the other calls take.
    pub session_key: String,
    /// Such as `telegram`.
    pub channel: String,
    /// The chat on that channel.
    pub to: String,
    /// The Gateway's account there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account_id: Option<String>,
    /// The thread within the chat: a string or a number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread_id: Option<Value>,
    /// The name that someone gave it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The chat's own name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub display_name: Option<String>,
    /// A title from its first message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub derived_title: Option<String>,
    /// The start of its last message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_message_preview: Option<String>,
    /// When it last changed, in milliseconds since 1970.
    #[cfg_attr(feature = "typescript", ts(optional = false))]
    pub updated_at: Option<u64>,
}

/// Which conversations are wanted.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ConversationQuery {
    /// How many: 50 by default, 500 at most.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub limit: Option<u32>,
    /// Text to find in keys and names.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub search: Option<String>,
    /// Only those on this channel.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub channel: Option<String>,
    /// Whether to derive titles, as by default.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub include_derived_titles: Option<bool>,
    /// Whether to preview last messages, as by default.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub include_last_message: Option<bool>,
}

/// A message, and what it holds besides text.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct MessageAttachments {
    /// Its content blocks other than text, and its media.
    pub attachments: Vec<Value>,
    /// The message.
    pub message: RawJson,
}

impl Conversation {
    /// `None` for a session without a route.
    pub(super) fn of(row: &Value) -> Option<Self> {
        let (route, origin) = (&row["deliveryContext"], &row["origin"]);
        let first = |values: &[&Value]| {
            values
                .iter()
                .find_map(|value| text_of(value))
                .map(str::to_owned)
        };
        Some(Self {
            session_key: first(&[&row["key"]])?,
            channel: first(&[
                &route["channel"],
                &row["lastChannel"],
                &row["channel"],
                &origin["provider"],
            ])?
            .to_lowercase(),
            to: first(&[&route["to"], &row["lastTo"]])?,
            account_id: first(&[
                &route["accountId"],
                &row["lastAccountId"],
                &origin["accountId"],
            ]),
            thread_id: [
                &route["threadId"],
                &row["lastThreadId"],
                &origin["threadId"],
            ]
            .into_iter()
            .find(|id| !id.is_null())
            .cloned(),
            label: first(&[&row["label"]]),
            display_name: first(&[&row["displayName"]]),
            derived_title: first(&[&row["derivedTitle"]]),
            last_message_preview: first(&[&row["lastMessagePreview"]]),
            updated_at: row["updatedAt"].as_u64(),
        })
    }

    /// The thread's id as text.
    pub fn thread(&self) -> Option<String> {
        self.thread_id
            .as_ref()
            .map(|id| id.as_str().map_or_else(|| id.to_string(), Into::into))
    }
}

/// Walks the pages of `sessions.list`, newest first.
pub(super) struct SessionPages {
    params: Value,
    /// Activity moves rows between pages.
    seen: HashSet<String>,
    pages: usize,
    pub is_complete: bool,
}

impl SessionPages {
    pub(super) fn new(params: Value) -> Self {
        Self {
            params,
            seen: HashSet::new(),
            pages: 0,
            is_complete: false,
        }
    }

    pub(super) fn next_request(&self) -> Option<Value> {
        (!self.is_complete && self.pages < MAX_PAGES).then(|| self.params.clone())
    }

    /// Shows each new row to `visit`, until that has seen enough.
    pub(super) fn add(&mut self, page: &RawJson, mut visit: impl FnMut(&Value) -> ControlFlow<()>) {
        let page = page.to_value();
        let mut rows = page["sessions"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|row| self.seen.insert(row["key"].to_string()));
        let has_advanced = page["nextOffset"].as_u64() > self.params["offset"].as_u64();
        self.is_complete =
            rows.try_for_each(&mut visit).is_break() || page["hasMore"] != true || !has_advanced;
        (self.params["offset"], self.params["limit"]) =
            (page["nextOffset"].clone(), MAX_MESSAGES.into());
        self.pages += 1;
    }
}

pub(super) fn no_such_message(id: &str) -> Error {
    Error::new(
        ErrorKind::NotFound,
        format!(
            "That conversation has no message with the id {}.",
            excerpt(id, 200)
        ),
    )
}

fn no_such_conversation(session_key: &str) -> Error {
    Error::new(
        ErrorKind::NotFound,
        format!(
            "There is no conversation with the key {}.",
            excerpt(session_key, 200)
        ),
    )
    .with_hint("List the conversations to see their keys.")
}

impl Bridge {
    /// The conversations that changed last, newest first. Sessions without a route do not count toward the limit.
    pub async fn conversations(&self, query: &ConversationQuery) -> Result<Vec<Conversation>> {
        let limit = within("limit", query.limit, 50, MAX_CONVERSATIONS)? as usize;
        let channel = query
            .channel
            .as_deref()
            .map(|channel| channel.trim().to_lowercase())
            .filter(|channel| !channel.is_empty());
        let (titles, previews) = (
            query.include_derived_titles.unwrap_or(true),
            query.include_last_message.unwrap_or(true),
        );
        let mut pages = SessionPages::new(
            json!({"limit": limit, "search": query.search, "includeDerivedTitles": titles, "includeLastMessage": previews}),
        );
        let mut found = Vec::new();
        while let Some(params) = pages.next_request() {
            pages.add(&self.read("sessions.list", params).await?, |row| {
                let conversation =
                    Conversation::of(row).filter(|conversation| self.admits(conversation));
                found.extend(conversation.filter(|conversation| {
                    channel
                        .as_ref()
                        .is_none_or(|channel| *channel == conversation.channel)
                }));
                if found.len() < limit {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            });
        }
        Ok(found)
    }

    /// One conversation. Fails with `NotFound`, and the reason, for a session that has no route.
    pub async fn conversation(&self, session_key: &str) -> Result<Conversation> {
        Conversation::of(&self.row(session_key).await?).ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format!("The session {session_key} exists, but has no stored route: no channel and recipient are recorded for it."))
                .with_hint("It gets one when someone writes to it from a chat. Its messages can be read meanwhile.")
        })
    }

    /// The last `limit` messages (20 by default, 200 at most), oldest first.
    pub async fn messages(&self, session_key: &str, limit: Option<u32>) -> Result<Vec<RawJson>> {
        let limit = within("limit", limit, 20, MAX_MESSAGES)?;
        self.check_admitted(session_key).await?;
        Ok(messages_in(
            &self
                .read("sessions.get", json!({"key": session_key, "limit": limit}))
                .await?,
        ))
    }

    /// What a message holds besides text. `limit` bounds the search on a Gateway that cannot look messages up.
    pub async fn attachments(
        &self,
        session_key: &str,
        message_id: &str,
        limit: Option<u32>,
    ) -> Result<MessageAttachments> {
        let message = self
            .message(
                session_key,
                message_id,
                within("limit", limit, 100, MAX_MESSAGES)?,
            )
            .await?;
        let message = message.ok_or_else(|| no_such_message(message_id))?;
        let fields = message.to_value();
        let blocks = fields["content"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|block| block.is_object() && block["type"] != "text")
            .cloned();
        let media = fields["__openclaw"]["media"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|media| media.as_object().is_some_and(|facts| !facts.is_empty()));
        Ok(MessageAttachments {
            attachments: blocks
                .chain(media.map(|media| json!({"type": "openclaw_media", "media": media})))
                .collect(),
            message,
        })
    }

    pub(super) async fn message(
        &self,
        session_key: &str,
        message_id: &str,
        limit: u32,
    ) -> Result<Option<RawJson>> {
        if self.session().await?.offers("chat.message.get") {
            self.check_admitted(session_key).await?;
            let found = self
                .read(
                    "chat.message.get",
                    json!({"sessionKey": session_key, "messageId": message_id}),
                )
                .await?;
            return Ok(found
                .parse::<RawObject>()
                .filter(|found| found.get("ok") == Some(true))
                .and_then(|found| found.get("message")));
        }
        let has_id = |message: &RawJson| id_of(&message.to_value()) == Some(message_id);
        Ok(self
            .messages(session_key, Some(limit))
            .await?
            .into_iter()
            .find(has_id))
    }

    pub(super) fn admits(&self, conversation: &Conversation) -> bool {
        self.0
            .options
            .admits(Some(&conversation.session_key), Some(&conversation.channel))
    }

    pub(super) fn admits_row(&self, row: &Value) -> bool {
        self.0.options.admits(
            row["key"].as_str(),
            Conversation::of(row)
                .as_ref()
                .map(|conversation| conversation.channel.as_str()),
        )
    }

    async fn check_admitted(&self, session_key: &str) -> Result<()> {
        if self.0.options.is_confined() {
            self.row(session_key).await.map(drop)
        } else {
            Ok(())
        }
    }

    /// The Gateway's own key counts, since a session can have aliases. One out of bounds looks like one that is not there.
    async fn row(&self, session_key: &str) -> Result<Value> {
        let params = json!({"key": session_key.trim(), "includeDerivedTitles": true, "includeLastMessage": true});
        let row = if session_key.trim().is_empty() {
            Value::Null
        } else {
            self.read("sessions.describe", params).await?.to_value()["session"].clone()
        };
        Some(row)
            .filter(|row| row.is_object() && self.admits_row(row))
            .ok_or_else(|| no_such_conversation(session_key))
    }
}

pub(super) fn messages_in(history: &RawJson) -> Vec<RawJson> {
    history
        .parse::<RawObject>()
        .and_then(|history| history.get("messages"))
        .unwrap_or_default()
}

pub(super) fn id_of(message: &Value) -> Option<&str> {
    text_of(&message["id"]).or(text_of(&message["__openclaw"]["id"]))
}
