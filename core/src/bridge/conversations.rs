//! The Gateway's sessions that have a route to a chat.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::session_pages::SessionPages;
use super::wire::{self, Described, SessionRow};
use super::{Bridge, Count, non_blank};
use crate::base::text::excerpt;
use crate::{Error, ErrorKind, Result};

const CONVERSATIONS_TO_LIST: Count = Count {
    name: "limit",
    default: 50,
    max: 500,
};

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

impl Conversation {
    /// `None` for a session without a route. Releases of OpenClaw keep the route in different fields.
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

fn no_such_conversation(session_key: &str) -> Error {
    let key = excerpt(session_key, 200);
    let message = format!("There is no conversation with the key {key}.");
    Error::new(ErrorKind::NotFound, message).with_hint("List the conversations to see their keys.")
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
    /// The conversations that changed last, newest first. Sessions without a route do not count toward the limit.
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
                let Some(conversation) = Conversation::of_row(&row) else {
                    continue;
                };
                let is_on_channel = channel
                    .as_ref()
                    .is_none_or(|channel| *channel == conversation.channel);
                if is_on_channel && self.admits(&conversation) {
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
        let row = self.row(session_key).await?;
        Conversation::of_row(&row).ok_or_else(|| no_route(session_key))
    }

    fn admits(&self, conversation: &Conversation) -> bool {
        self.options()
            .admits(Some(&conversation.session_key), Some(&conversation.channel))
    }

    pub(super) fn admits_row(&self, row: &SessionRow) -> bool {
        let channel = Conversation::of_row(row).map(|conversation| conversation.channel);
        self.options()
            .admits(row.key.as_deref(), channel.as_deref())
    }

    /// Fails if the confinement rules the session out.
    pub(super) async fn check_admitted(&self, session_key: &str) -> Result<()> {
        if self.options().is_confined() {
            self.row(session_key).await?;
        }
        Ok(())
    }

    /// A session's row. The confinement judges the Gateway's own key, since a session can have aliases.
    ///
    /// A session that is ruled out gets the same error as one that does not exist.
    async fn row(&self, session_key: &str) -> Result<SessionRow> {
        let Some(key) = non_blank(Some(session_key)) else {
            return Err(no_such_conversation(session_key));
        };
        let params = json!({"key": key, "includeDerivedTitles": true, "includeLastMessage": true});
        let described: Described = wire::read(&self.read("sessions.describe", params).await?);
        match described.session {
            Some(row) if self.admits_row(&row) => Ok(row),
            _ => Err(no_such_conversation(session_key)),
        }
    }
}
