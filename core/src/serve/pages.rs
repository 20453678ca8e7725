//! Cuts a list that is too long for one message into pages.

use serde_json::value::RawValue;

use crate::mcp::{ListKind, MAX_COMPOSED_BYTES};
use crate::{RawJson, RawObject};

/// A cursor is this prefix and the index of the page's first item.
const CURSOR_PREFIX: &str = "openclaw-mcp:";
/// Room for the cursor, the fields that the stateless protocol adds, and the message around them.
const ENVELOPE_BYTES: usize = 4 << 10;

/// The page that a list request asks for.
pub(super) struct PageRequest {
    kind: ListKind,
    first_index: usize,
}

impl PageRequest {
    /// Gives `None` for any other request. A cursor that is not ours means the first page.
    pub fn of(method: &str, params: &RawObject) -> Option<Self> {
        let kinds = [
            ListKind::TOOLS,
            ListKind::PROMPTS,
            ListKind::RESOURCES,
            ListKind::TEMPLATES,
        ];
        let kind = kinds.into_iter().find(|kind| kind.method == method)?;
        let first_index = params
            .get::<String>("cursor")
            .and_then(|cursor| cursor.strip_prefix(CURSOR_PREFIX)?.parse().ok());
        Some(Self {
            kind,
            first_index: first_index.unwrap_or(0),
        })
    }

    /// This page of a result that holds the whole list.
    pub fn cut(&self, whole: RawJson, max_message_bytes: usize) -> RawJson {
        let max_bytes = max_message_bytes
            .saturating_sub(ENVELOPE_BYTES)
            .min(MAX_COMPOSED_BYTES);
        if self.first_index == 0 && whole.as_str().len() <= max_bytes {
            return whole;
        }
        let mut result: RawObject = whole.parse().unwrap_or_default();
        let list = result.remove(self.kind.field).unwrap_or_default();
        let items: Vec<&RawValue> = list.parse().unwrap_or_default();

        let mut page = Vec::new();
        let mut page_bytes = 0;
        for (index, item) in items.into_iter().enumerate().skip(self.first_index) {
            let item_bytes = item.get().len() + ",".len();
            if item_bytes > max_bytes {
                let list = self.kind.field;
                tracing::warn!(
                    list,
                    index,
                    "left out an item that is larger than a message"
                );
                continue;
            }
            if page_bytes + item_bytes > max_bytes {
                result.set("nextCursor", &format!("{CURSOR_PREFIX}{index}"));
                break;
            }
            page_bytes += item_bytes;
            page.push(item);
        }
        RawJson::of(&result.with(self.kind.field, &page))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    const PAGE_BYTES: usize = 200;

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn the_pages_hold_every_item_that_fits_once_and_in_order(
            items in prop::collection::vec("[a-z]{0,220}", 0..20),
        ) {
            let whole = RawJson::from(json!({"tools": items}));
            let mut params = RawObject::default();
            let mut listed = Vec::new();
            for _ in 0..=items.len() {
                let request = PageRequest::of("tools/list", &params).unwrap();
                let page = request.cut(whole.clone(), PAGE_BYTES + ENVELOPE_BYTES);
                assert!(page.as_str().len() < PAGE_BYTES + 50);
                let page: RawObject = page.parse().unwrap();
                listed.extend(page.get::<Vec<String>>("tools").unwrap());
                match page.get::<String>("nextCursor") {
                    Some(cursor) => params.set("cursor", &cursor),
                    None => break,
                }
            }
            let mut expected = items;
            expected.retain(|item| item.len() + r#""","#.len() <= PAGE_BYTES);
            assert_eq!(listed, expected);
        }
    }
}
