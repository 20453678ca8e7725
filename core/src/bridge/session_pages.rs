//! Walks the pages of `sessions.list`, newest session first.

use std::collections::HashSet;

use serde_json::Value;

use super::wire::{self, SessionPage, SessionRow};
use crate::RawJson;

/// The size of every page after the first.
pub(super) const ROWS_PER_PAGE: u32 = 200;
const MAX_PAGES: usize = 200;

/// The state of one walk. The caller sends the requests.
pub(super) struct SessionPages {
    first_request: Value,
    /// `None` until the first page has come.
    next_offset: Option<u64>,
    /// Activity moves rows between pages, so a row can come twice.
    seen_keys: HashSet<Option<String>>,
    pages_read: usize,
    is_complete: bool,
}

impl SessionPages {
    pub(super) fn new(first_request: Value) -> Self {
        Self {
            first_request,
            next_offset: None,
            seen_keys: HashSet::new(),
            pages_read: 0,
            is_complete: false,
        }
    }

    /// Whether the last page has been read.
    pub(super) fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// The parameters for the next page. `None` after the last page, or past the limit of pages.
    pub(super) fn next_request(&self) -> Option<Value> {
        if self.is_complete || self.pages_read >= MAX_PAGES {
            return None;
        }
        let mut params = self.first_request.clone();
        if let Some(offset) = self.next_offset {
            params["offset"] = offset.into();
            params["limit"] = ROWS_PER_PAGE.into();
        }
        Some(params)
    }

    /// Takes the answer to the last request, and gives the rows that no earlier page had.
    pub(super) fn new_rows(&mut self, answer: &RawJson) -> Vec<SessionRow> {
        let page: SessionPage = wire::read(answer);
        let has_advanced = page.next_offset > self.next_offset;
        self.is_complete = !page.has_more || !has_advanced;
        self.next_offset = page.next_offset;
        self.pages_read += 1;
        let mut rows = page.sessions;
        rows.retain(|row| self.seen_keys.insert(row.key.clone()));
        rows
    }
}
