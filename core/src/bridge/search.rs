//! Finds messages by the words of their text.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::counts::RESULTS_TO_GIVE;
use super::messages::MAX_MESSAGES;
use super::recipient::SessionChats;
use super::session_pages::{ROWS_PER_PAGE, SessionPages};
use super::{Bridge, wire};
use crate::base::text::non_blank;
use crate::base::tolerant::{items, or_default, text};
use crate::{Error, Result};

const MAX_KEYS_PER_REQUEST: usize = 200;

/// What to search for.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct SearchQuery {
    /// Words that a message must all have, whole, in any letter case and order.
    pub words: String,
    /// Only in this session.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub session_key: Option<String>,
    /// How many results: 10 by default, 25 at most.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub limit: Option<u32>,
}

/// The messages that a search found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SearchResults {
    /// The best match first.
    #[serde(deserialize_with = "items")]
    pub results: Vec<SearchResult>,
    /// Whether more messages may match.
    #[serde(deserialize_with = "or_default")]
    pub truncated: bool,
}

/// One message that a search found.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SearchResult {
    /// The session that holds the message.
    pub session_key: String,
    /// The message's id in the transcript.
    pub message_id: String,
    /// The part of its text that matches.
    pub snippet: String,
    /// Who wrote it: `user` or `assistant`.
    #[serde(default, deserialize_with = "text")]
    pub role: Option<String>,
    /// When it was recorded, in milliseconds since 1970.
    #[serde(default, deserialize_with = "or_default")]
    pub timestamp: Option<u64>,
    #[serde(default, deserialize_with = "or_default", skip_serializing)]
    #[cfg_attr(feature = "typescript", ts(skip))]
    score: f64,
}

impl Bridge {
    /// Searches the messages of every session that this bridge may read.
    pub async fn search(&self, query: &SearchQuery) -> Result<SearchResults> {
        let limit = RESULTS_TO_GIVE.check(query.limit)?;
        let Some(words) = non_blank(Some(&query.words)) else {
            return Err(Error::invalid_input("A search needs at least one word."));
        };
        let sessions = match non_blank(query.session_key.as_deref()) {
            Some(key) => vec![self.readable_session(key).await?],
            None if self.options().is_confined() => self.readable_sessions().await?,
            None => {
                // Without a scope, the Gateway searches only its default agent.
                let params = json!({"query": words, "limit": limit, "scope": {}});
                return self.request_search(params).await;
            }
        };
        self.search_within(&sessions, words, limit as usize).await
    }

    async fn request_search(&self, params: Value) -> Result<SearchResults> {
        Ok(wire::read(&self.read("sessions.search", params).await?))
    }

    async fn readable_sessions(&self) -> Result<Vec<SessionChats>> {
        let mut pages = SessionPages::new(json!({"limit": ROWS_PER_PAGE}));
        let mut sessions = Vec::new();
        while let Some(params) = pages.next_request() {
            let page = self.read("sessions.list", params).await?;
            let rows = pages.new_rows(&page);
            let listed = rows.iter().filter_map(SessionChats::of_row);
            sessions.extend(listed.filter(|session| self.may_read(session)));
        }
        Ok(sessions)
    }

    /// The Gateway is told the keys, so that matches in other sessions do not use up its limit.
    async fn search_within(
        &self,
        sessions: &[SessionChats],
        words: &str,
        limit: usize,
    ) -> Result<SearchResults> {
        let mut found = SearchResults::default();
        let mut candidates = Vec::new();
        for keys in keys_by_agent(sessions).values() {
            for keys in keys.chunks(MAX_KEYS_PER_REQUEST) {
                let params =
                    json!({"query": words, "limit": RESULTS_TO_GIVE.max, "sessionKeys": keys});
                let part = self.request_search(params).await?;
                found.truncated |= part.truncated;
                candidates.extend(part.results);
            }
        }
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        let by_key: HashMap<_, _> = sessions.iter().map(|one| (&one.key, one)).collect();
        for candidate in candidates {
            if found.results.len() == limit {
                found.truncated = true;
                break;
            }
            if let Some(session) = by_key.get(&candidate.session_key)
                && self.admits_result(session, &candidate).await?
            {
                found.results.push(candidate);
            }
        }
        Ok(found)
    }

    /// A result does not name its channel, so in a shared session the message is looked up.
    async fn admits_result(&self, session: &SessionChats, result: &SearchResult) -> Result<bool> {
        if !self.may_hide_turns(session) {
            return Ok(true);
        }
        let message = self.find_message(&session.key, &result.message_id, MAX_MESSAGES);
        let Some(message) = message.await? else {
            return Ok(false);
        };
        self.admits_single(session, &message.fields).await
    }
}

/// One request can search the sessions of only one agent.
fn keys_by_agent(sessions: &[SessionChats]) -> BTreeMap<Option<&str>, Vec<&str>> {
    let mut keys = BTreeMap::<_, Vec<&str>>::new();
    for session in sessions {
        let of_agent = keys.entry(session.agent_id()).or_default();
        of_agent.push(&session.key);
    }
    keys
}
