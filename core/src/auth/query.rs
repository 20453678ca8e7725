//! Reads and edits the query of an authorization URL or of a redirect.

use std::collections::BTreeMap;

use url::Url;

use crate::{Error, ErrorKind, Result};

/// The decoded parameters of a query.
#[derive(PartialEq)]
pub(super) struct Query {
    parameters: BTreeMap<String, String>,
}

impl Query {
    /// Takes a URL, or a query alone.
    pub(super) fn of(url: &str) -> Self {
        let query = url.split_once('?').map_or(url, |(_, query)| query);
        let query = query.split_once('#').map_or(query, |(query, _)| query);
        let pairs = url::form_urlencoded::parse(query.as_bytes());
        Self {
            parameters: pairs.into_owned().collect(),
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(String::as_str)
    }
}

/// The URL without its query and fragment.
pub(super) fn without_query(url: &str) -> &str {
    url.split_once(['?', '#']).map_or(url, |(start, _)| start)
}

/// Whether two authorization URLs differ only in what is random in each.
pub(super) fn ask_for_the_same(first: &str, second: &str) -> bool {
    let request = |url| {
        let mut query = Query::of(url);
        query.parameters.remove("state");
        query.parameters.remove("code_challenge");
        query
    };
    without_query(first) == without_query(second) && request(first) == request(second)
}

/// The URL with the given parameters, in place of any that have the same names.
pub(super) fn with_parameters(url: &str, added: &BTreeMap<String, String>) -> Result<String> {
    if added.is_empty() {
        return Ok(url.into());
    }
    let mut url = Url::parse(url).map_err(|cause| {
        let message = format!("The authorization URL is invalid: {cause}.");
        Error::new(ErrorKind::Protocol, message)
    })?;
    let mut kept: Vec<(String, String)> = url.query_pairs().into_owned().collect();
    kept.retain(|(name, _)| !added.contains_key(name));
    url.query_pairs_mut()
        .clear()
        .extend_pairs(kept)
        .extend_pairs(added);
    Ok(url.into())
}
