//! Searches the index.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::entry::Launch;
use super::wire::{Published, Status};
use super::{IndexSource, MAX_PAGE_BYTES, fetch, index_url, quote, unreadable};
use crate::config::Config;
use crate::{Error, OpenClawMcp, Result};

const MAX_WORDS: usize = 8;
const MAX_QUERY_BYTES: usize = 400;
const PAGE_SIZE: &str = "100";
const MAX_PAGES_PER_WORD: usize = 10;

/// What a search found.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct IndexMatches {
    /// The servers, each at its latest version, in the order of the index.
    pub servers: Vec<IndexMatch>,
    /// Why there may be more.
    pub warnings: Vec<String>,
}

/// A server in the index. Its publisher wrote these texts, and nobody has checked them.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct IndexMatch {
    /// Its name in the index, such as `com.example/weather`.
    pub id: String,
    /// The version of the record.
    pub version: String,
    /// The start of its description, on one line.
    pub description: String,
    /// The ways in which it can be added. Empty if we support none of its packages.
    pub sources: Vec<IndexSource>,
    /// Where its source code is said to be.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub repository: Option<String>,
    /// Whether its publisher advises against it.
    pub deprecated: bool,
}

impl IndexMatch {
    pub(super) fn of(published: &Published) -> Self {
        let server = &published.server;
        let usable = Launch::all_of(server).into_iter().flatten();
        let mut sources: Vec<IndexSource> = usable.map(|launch| launch.source()).collect();
        sources.sort();
        sources.dedup();
        let repository = &server.repository.url;
        Self {
            id: server.name.clone(),
            version: quote(&server.version),
            description: quote(&server.description),
            sources,
            repository: (!repository.is_empty()).then(|| quote(repository)),
            deprecated: published.status() == Status::Deprecated,
        }
    }
}

/// A search, while its pages come in.
struct Search<'a> {
    words: Vec<&'a str>,
    found: IndexMap<String, IndexMatch>,
    unreadable_records: usize,
    warnings: Vec<String>,
}

impl OpenClawMcp {
    /// The servers that have one of the words in their id, and all of them in their id, title or
    /// description. The index itself looks only at ids.
    pub async fn search_index(&self, words: &str) -> Result<IndexMatches> {
        let query = words.to_lowercase();
        let words: Vec<&str> = query.split_whitespace().collect();
        if words.is_empty() || words.len() > MAX_WORDS || query.len() > MAX_QUERY_BYTES {
            return Err(Error::invalid_input(format!(
                "A search takes 1 to {MAX_WORDS} words, of up to {MAX_QUERY_BYTES} bytes in all."
            )));
        }
        let config = self.unchecked_config().await?;
        let mut search = Search {
            words: words.clone(),
            found: IndexMap::new(),
            unreadable_records: 0,
            warnings: Vec::new(),
        };
        for word in words {
            search.read_pages(&config, word).await?;
        }
        if search.unreadable_records > 0 {
            let count = search.unreadable_records;
            let warning = format!("Records that cannot be read were left out: {count}.");
            search.warnings.push(warning);
        }
        Ok(IndexMatches {
            servers: search.found.into_values().collect(),
            warnings: search.warnings,
        })
    }
}

impl Search<'_> {
    async fn read_pages(&mut self, config: &Config, word: &str) -> Result<()> {
        let mut first_page = index_url(config, &[])?;
        let parameters = [
            ("search", word),
            ("version", "latest"),
            ("limit", PAGE_SIZE),
        ];
        first_page.query_pairs_mut().extend_pairs(parameters);
        let mut url = first_page.clone();
        let mut cursors = HashSet::new();
        for _ in 0..MAX_PAGES_PER_WORD {
            let mut page = fetch(config, &url, MAX_PAGE_BYTES).await?;
            match page.get_mut("servers").map(Value::take) {
                Some(Value::Array(records)) => {
                    for record in records {
                        self.add(record);
                    }
                }
                Some(Value::Null) => {}
                _ => return Err(unreadable(&url)),
            }
            let cursor = page["metadata"]["nextCursor"].as_str().unwrap_or("");
            if cursor.is_empty() {
                return Ok(());
            }
            if !cursors.insert(cursor.to_owned()) {
                break;
            }
            url.clone_from(&first_page);
            url.query_pairs_mut().append_pair("cursor", cursor);
        }
        self.warnings.push(format!(
            "The index has more pages for \"{word}\" than were read. Try a longer word."
        ));
        Ok(())
    }

    fn add(&mut self, record: Value) {
        let Some(published) = Published::read(record) else {
            self.unreadable_records += 1;
            return;
        };
        let server = &published.server;
        let text =
            format!("{} {} {}", server.name, server.title, server.description).to_lowercase();
        // An index may know better than we do what matches a single word.
        let matches = self.words.len() == 1 || self.words.iter().all(|word| text.contains(word));
        let is_outdated = published.is_superseded() && self.found.contains_key(&server.name);
        if matches && !is_outdated && published.status() != Status::Deleted {
            self.found
                .insert(server.name.clone(), IndexMatch::of(&published));
        }
    }
}
