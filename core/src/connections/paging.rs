//! Follows the pages of a server's list, within limits.

use std::collections::HashSet;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::mcp::ListKind;
use crate::{Error, ErrorKind, RawJson, RawObject, Result};

const MAX_PAGES: usize = 1024;
const MAX_ITEMS: usize = 32_768;
const MAX_LIST_BYTES: usize = 24 << 20;
/// These cursors never ask for another page.
const FINAL_CURSORS: [&str; 2] = ["null", "false"];
/// These are cursors like any other to some servers. Others write them on their last page.
const EMPTY_CURSORS: [&str; 5] = ["\"\"", "0", "-1", "{}", "[]"];

/// The items of the pages so far.
pub(super) struct Pages {
    kind: ListKind,
    pub items: Vec<RawJson>,
    /// The JSON text of each cursor that was followed.
    cursors: HashSet<String>,
    bytes: usize,
    follows_empty_cursor: bool,
}

/// What tells one tool, prompt, resource or template from another.
#[derive(Deserialize, PartialEq, Eq, Hash)]
#[serde(rename_all = "camelCase")]
struct ItemKey {
    name: Option<String>,
    uri: Option<String>,
    uri_template: Option<String>,
}

impl Pages {
    pub(super) fn new(kind: ListKind) -> Self {
        Self {
            kind,
            items: Vec::new(),
            cursors: HashSet::new(),
            bytes: 0,
            follows_empty_cursor: false,
        }
    }

    /// Whether the last page may have been the final one, so that a refusal ends the list well.
    pub(super) fn may_be_complete(&self) -> bool {
        self.follows_empty_cursor
    }

    /// Takes a page, and gives the parameters that ask for the next one, if there is one.
    pub(super) fn add(&mut self, page: RawJson) -> Result<Option<RawObject>> {
        self.bytes += page.as_str().len();
        if self.bytes > MAX_LIST_BYTES {
            return Err(self.past_limit(&format!("{} MiB", MAX_LIST_BYTES >> 20)));
        }
        let Some(page) = page.parse::<RawObject>() else {
            return self.end_without_items();
        };
        let Some(mut items) = self.items_of(&page)? else {
            return self.end_without_items();
        };
        let cursor = page
            .get::<RawJson>("nextCursor")
            .filter(|cursor| !FINAL_CURSORS.contains(&cursor.as_str()));
        let is_repeated = cursor
            .as_ref()
            .is_some_and(|cursor| self.cursors.contains(cursor.as_str()));
        if is_repeated || self.follows_empty_cursor {
            // Such a page is often one that the server has sent before.
            self.drop_known_items(&mut items);
        }
        self.items.extend(items);
        let Some(cursor) = cursor else {
            return Ok(None);
        };
        if is_repeated {
            let method = self.kind.method;
            tracing::debug!(method, "a list ends at a repeated cursor");
            return Ok(None);
        }
        self.cursors.insert(cursor.as_str().into());
        if self.cursors.len() >= MAX_PAGES {
            return Err(self.past_limit(&format!("{MAX_PAGES} pages")));
        }
        self.follows_empty_cursor = EMPTY_CURSORS.contains(&cursor.as_str());
        Ok(Some(RawObject::default().with("cursor", &cursor)))
    }

    /// The page's items, or `None` if it has no list of them.
    fn items_of(&self, page: &RawObject) -> Result<Option<Vec<RawJson>>> {
        let field = self.kind.field;
        // Counting first takes no memory, whatever the page holds.
        let Some(counted) = page.get::<Vec<IgnoredAny>>(field) else {
            return Ok(None);
        };
        if self.items.len() + counted.len() > MAX_ITEMS {
            return Err(self.past_limit(&format!("{MAX_ITEMS} {field}")));
        }
        Ok(page.get(field))
    }

    fn end_without_items(&self) -> Result<Option<RawObject>> {
        if self.may_be_complete() {
            return Ok(None);
        }
        let ListKind { method, field, .. } = self.kind;
        let message = format!("Its answer to {method} has no list of {field}.");
        Err(Error::new(ErrorKind::Protocol, message))
    }

    fn drop_known_items(&self, items: &mut Vec<RawJson>) {
        let known: HashSet<ItemKey> = self.items.iter().filter_map(RawJson::parse).collect();
        items.retain(|item| {
            item.parse::<ItemKey>()
                .is_none_or(|key| !known.contains(&key))
        });
    }

    fn past_limit(&self, limit: &str) -> Error {
        let message = format!("Its {} is past the limit of {limit}.", self.kind.method);
        Error::new(ErrorKind::LimitExceeded, message)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn page(name: &str, next_cursor: Value) -> Value {
        json!({"tools": [{"name": name}], "nextCursor": next_cursor})
    }

    /// The names that a server lists, given its page for each cursor. The first cursor is `null`.
    fn names(server: impl Fn(Value) -> Value) -> Result<Vec<Value>> {
        let mut pages = Pages::new(ListKind::TOOLS);
        let mut next = Some(RawObject::default());
        while let Some(params) = next {
            let cursor = params.get("cursor").unwrap_or(Value::Null);
            next = pages.add(server(cursor).into())?;
        }
        let name = |item: &RawJson| item.to_value()["name"].take();
        Ok(pages.items.iter().map(name).collect())
    }

    #[test]
    fn a_cursor_of_any_type_is_sent_back_as_it_came() {
        for cursor in [json!(""), json!("2"), json!(0), json!({"after": 1})] {
            let listed = names(|asked| match asked {
                Value::Null => page("early", cursor.clone()),
                _ if asked == cursor => page("late", Value::Null),
                _ => panic!("asked for {asked}"),
            });
            assert_eq!(listed.unwrap(), ["early", "late"]);
        }
    }

    #[test]
    fn the_same_cursor_on_every_page_lists_each_item_once() {
        for cursor in [json!(""), json!("same"), json!(false)] {
            assert_eq!(names(|_| page("a", cursor.clone())).unwrap(), ["a"]);
        }
    }

    #[test]
    fn an_empty_cursor_on_the_last_page_may_lead_back_to_the_first() {
        let listed = names(|asked| match asked.as_str() {
            Some("2") => page("b", json!("")),
            _ => page("a", json!("2")),
        });
        assert_eq!(listed.unwrap(), ["a", "b"]);
    }

    #[test]
    fn only_an_empty_cursor_may_lead_to_a_page_without_a_list() {
        let after = |cursor: &str| {
            names(|asked| match asked {
                Value::Null => page("a", json!(cursor)),
                _ => json!({"tools": null}),
            })
        };
        assert_eq!(after("").unwrap(), ["a"]);
        assert_eq!(after("2").unwrap_err().kind(), ErrorKind::Protocol);
    }
}
