//! The Gateway's sessions that have a route to a chat.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Bridge;
use super::confinement::no_such_conversation;
use super::counts::CONVERSATIONS_TO_LIST;
use super::recipient::SessionChats;
use super::session_pages::SessionPages;
use super::wire::SessionRow;
use crate::base::text::non_blank;
use crate::{Error, ErrorKind, Result};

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
    /// Whether it has a message that nobody has marked as read.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub unread: Option<bool>,
    /// True if several chats can share the session.
    /// Its route is then the chat that was active last.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub shared: Option<bool>,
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
    /// Only those that are unread, or only those that are not.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub unread: Option<bool>,
}

impl Conversation {
    /// `None` for a session without a route.
    /// Releases of OpenClaw keep the route in different fields.
    pub(super) fn of_row(row: &SessionRow) -> Option<Self> {
        let route = &row.delivery_context;
        let channel = first_of(&[
            &route.channel,
            &row.last_channel,
            &row.channel,
            &row.origin.provider,
        ])?;
        Some(Self {
            session_key: row.key.clone()?,
            channel: channel.to_lowercase(),
            to: first_of(&[&route.to, &row.last_to])?,
            account_id: first_of(&[
                &route.account_id,
                &row.last_account_id,
                &row.origin.account_id,
            ]),
            thread_id: first_of(&[&route.thread_id, &row.last_thread_id, &row.origin.thread_id]),
            label: row.label.clone(),
            display_name: row.display_name.clone(),
            derived_title: row.derived_title.clone(),
            last_message_preview: row.last_message_preview.clone(),
            updated_at: row.updated_at,
            unread: row.unread,
            shared: None,
        })
    }

    /// The thread's id as text.
    pub fn thread(&self) -> Option<String> {
        match self.thread_id.as_ref()? {
            Value::String(id) => Some(id.clone()),
            number => Some(number.to_string()),
        }
    }
}

fn first_of<T: Clone>(candidates: &[&Option<T>]) -> Option<T> {
    candidates.iter().find_map(|candidate| (*candidate).clone())
}

fn no_route(session_key: &str) -> Error {
    let message = format!(
        "The session {session_key} exists, but has no stored route: \
         no channel and recipient are recorded for it."
    );
    Error::new(ErrorKind::NotFound, message).with_hint(
        "It gets one when someone writes to it from a chat. Its messages can be read meanwhile.",
    )
}

impl Bridge {
    /// The conversations that changed last, newest first.
    /// Sessions without a route do not count toward the limit.
    pub async fn conversations(&self, query: &ConversationQuery) -> Result<Vec<Conversation>> {
        let limit = CONVERSATIONS_TO_LIST.check(query.limit)? as usize;
        let channel = non_blank(query.channel.as_deref()).map(str::to_lowercase);
        let mut pages = SessionPages::new(json!({
            "limit": limit,
            "search": query.search,
            "includeDerivedTitles": query.include_derived_titles.unwrap_or(true),
            "includeLastMessage": query.include_last_message.unwrap_or(true),
        }));
        let mut found = Vec::new();
        while let Some(params) = pages.next_request() {
            let page = self.read("sessions.list", params).await?;
            for row in pages.new_rows(&page) {
                let session = SessionChats::of_row(&row);
                let Some(conversation) = session.and_then(|session| self.visible_route(session))
                else {
                    continue;
                };
                let is_unread = conversation.unread == Some(true);
                let is_on_channel = channel
                    .as_ref()
                    .is_none_or(|channel| *channel == conversation.channel);
                if is_on_channel && query.unread.is_none_or(|wanted| wanted == is_unread) {
                    found.push(conversation);
                }
                if found.len() == limit {
                    return Ok(found);
                }
            }
        }
        Ok(found)
    }

    /// One conversation. Fails with `NotFound`, and the reason, for a session that has no route.
    pub async fn conversation(&self, session_key: &str) -> Result<Conversation> {
        let session = self.readable_session(session_key).await?;
        if session.route.is_none() {
            return Err(no_route(session_key));
        }
        self.visible_route(session)
            .ok_or_else(|| no_such_conversation(session_key))
    }

    /// Marks a conversation as read, for all of the Gateway's clients, and gives it as it is then.
    pub async fn mark_read(&self, session_key: &str) -> Result<Conversation> {
        // The key is looked up first, since the Gateway would create a session for an unknown one.
        let key = self.writable(session_key).await?.session_key;
        // This can be repeated like a read, since doing it twice changes nothing more.
        self.read("sessions.patch", json!({"key": key, "unread": false}))
            .await?;
        self.conversation(&key).await
    }

    /// The session's route, if it has one that the confinement allows.
    fn visible_route(&self, session: SessionChats) -> Option<Conversation> {
        if !self.admits_route(&session) {
            return None;
        }
        let mut route = session.route?;
        // In a shared session, these may quote a message of another channel.
        if route.is_shared() && !self.options().channels.is_empty() {
            route.derived_title = None;
            route.last_message_preview = None;
        }
        Some(route)
    }
}
