//! Follows the pages of a server's list, within limits.

use std::collections::HashSet;

use serde::de::IgnoredAny;
use serde_json::Value;

use crate::mcp::ListKind;
use crate::{Error, ErrorKind, RawJson, RawObject, Result};

const MAX_PAGES: usize = 1024;
const MAX_ITEMS: usize = 32_768;
const MAX_LIST_BYTES: usize = 24 << 20;

/// The items of the pages so far.
pub(super) struct Pages {
    kind: ListKind,
    pub items: Vec<RawJson>,
    cursors: HashSet<String>,
    bytes: usize,
}

impl Pages {
    pub(super) fn new(kind: ListKind) -> Self {
        Self {
            kind,
            items: Vec::new(),
            cursors: HashSet::new(),
            bytes: 0,
        }
    }

    /// Takes a page, and gives the parameters that ask for the next one, if there is one.
    pub(super) fn add(&mut self, page: RawJson) -> Result<Option<RawObject>> {
        let ListKind { method, field, .. } = self.kind;
        let past = |limit: String| {
            Error::new(
                ErrorKind::LimitExceeded,
                format!("Its {method} is past the limit of {limit}."),
            )
        };
        self.bytes += page.as_str().len();
        if self.bytes > MAX_LIST_BYTES {
            return Err(past(format!("{} MiB", MAX_LIST_BYTES >> 20)));
        }
        let page: RawObject = page.parse().unwrap_or_default();
        // Counting first takes no memory, whatever the page holds.
        let count = page.get::<Vec<IgnoredAny>>(field).map(|items| items.len());
        let count = count.ok_or_else(|| {
            Error::new(
                ErrorKind::Protocol,
                format!("Its answer to {method} has no list of {field}."),
            )
        })?;
        if self.items.len() + count > MAX_ITEMS {
            return Err(past(format!("{MAX_ITEMS} {field}")));
        }
        self.items
            .extend(page.get::<Vec<RawJson>>(field).unwrap_or_default());
        let Some(cursor) = page
            .get::<Value>("nextCursor")
            .filter(|cursor| !cursor.is_null() && *cursor != "")
        else {
            return Ok(None);
        };
        if !self.cursors.insert(cursor.to_string()) {
            return Err(Error::new(
                ErrorKind::Protocol,
                format!("Its {method} repeats a cursor, so its pages would never end."),
            ));
        }
        if self.cursors.len() >= MAX_PAGES {
            return Err(past(format!("{MAX_PAGES} pages")));
        }
        Ok(Some(RawObject::default().with("cursor", &cursor)))
    }
}
