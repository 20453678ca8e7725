//! Removes many fields at once. The editor takes time for all of an object at each removal.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use serde_json::Value;

use super::lines::syntax_tree;
use super::tokens::{is_space, tokens};
use crate::JsonObject;

/// Up to this many fields are left to the editor.
const MAX_REMOVED_SINGLY: usize = 64;

/// The text without most of the fields that `after` lacks, if there are many of those.
pub(super) fn without_many_fields(
    text: &str,
    before: &JsonObject,
    after: &JsonObject,
) -> Option<String> {
    if count_removed(before, after) <= MAX_REMOVED_SINGLY {
        return None;
    }
    let mut cuts = Vec::new();
    find_cuts(text, &syntax_tree(text)?, after, &mut cuts);
    let mut rest = String::new();
    let mut taken = 0;
    for cut in cuts {
        rest.push_str(&text[taken..cut.start]);
        taken = cut.end;
    }
    rest.push_str(&text[taken..]);
    Some(rest)
}

fn count_removed(before: &JsonObject, after: &JsonObject) -> usize {
    let count = |(name, old): (&String, &Value)| match (old, after.get(name)) {
        (_, None) => 1,
        (Value::Object(old), Some(Value::Object(new))) => count_removed(old, new),
        _ => 0,
    };
    before.iter().map(count).sum()
}

/// Each cut is a field with its comma and the space after that, so the next field takes its place.
fn find_cuts(text: &str, node: &Node<'_>, after: &JsonObject, cuts: &mut Vec<Range<usize>>) {
    let Node::Object(object) = node else {
        return;
    };
    for (index, field) in object.properties.iter().enumerate() {
        // No field follows the last one, so it is left to the editor.
        let is_last = index + 1 == object.properties.len();
        match after.get(field.name.as_str()) {
            Some(Value::Object(inner)) => find_cuts(text, &field.value, inner, cuts),
            None if !is_last => {
                let rest = &text[field.end()..];
                if let Some(comma) = tokens(rest).next()
                    && &rest[comma.clone()] == ","
                {
                    let following = rest[comma.end..].trim_start_matches(is_space);
                    cuts.push(field.start()..text.len() - following.len());
                }
            }
            _ => {}
        }
    }
}
