//! Finds the lines on which values are written.

use std::collections::{HashMap, HashSet};

use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};

use super::quoted_keys::QuotedKeys;

/// One key path that is being followed.
struct Search<'a> {
    /// Its index among the paths that were asked for.
    index: usize,
    remaining_keys: &'a [String],
}

/// For each key path, the line of its value, or of the nearest enclosing one that exists.
/// Lines count from 1.
pub fn lines_of(text: &str, paths: &[&[String]]) -> Vec<Option<u32>> {
    let text = QuotedKeys::new(text).text;
    let Some(root) = syntax_tree(&text) else {
        return vec![None; paths.len()];
    };
    let mut searches = Vec::new();
    for (index, path) in paths.iter().enumerate() {
        searches.push(Search {
            index,
            remaining_keys: path,
        });
    }
    let mut offsets = vec![0; paths.len()];
    descend(&root, root.start(), searches, &mut offsets);

    let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_at = |offset: usize| {
        let lines_before = line_ends.partition_point(|end| *end < offset);
        u32::try_from(lines_before + 1).ok()
    };
    offsets.into_iter().map(line_at).collect()
}

/// Records `start` for each search, and follows those that go deeper.
/// All paths share one walk of the tree.
fn descend(value: &Value<'_>, start: usize, searches: Vec<Search<'_>>, offsets: &mut [usize]) {
    let mut by_key: HashMap<&str, Vec<Search<'_>>> = HashMap::new();
    for search in searches {
        offsets[search.index] = start;
        if let [key, remaining_keys @ ..] = search.remaining_keys {
            by_key.entry(key).or_default().push(Search {
                index: search.index,
                remaining_keys,
            });
        }
    }
    match value {
        Value::Object(object) => {
            // Backwards, since the last of two equal keys counts.
            for field in object.properties.iter().rev() {
                if let Some(searches) = by_key.remove(field.name.as_str()) {
                    descend(&field.value, field.start(), searches, offsets);
                }
            }
        }
        Value::Array(array) => {
            for (index, item) in array.elements.iter().enumerate() {
                if let Some(searches) = by_key.remove(index.to_string().as_str()) {
                    descend(item, item.start(), searches, offsets);
                }
            }
        }
        _ => {}
    }
}

/// The first key that an object has twice, with the line of the second.
pub fn repeated_key(text: &str) -> Option<(String, usize)> {
    let text = QuotedKeys::new(text).text;
    let root = syntax_tree(&text)?;
    let field = repeated_field(&root)?;
    let line = text[..field.start()].matches('\n').count() + 1;
    Some((field.name.as_str().into(), line))
}

fn repeated_field<'a, 'text>(value: &'a Value<'text>) -> Option<&'a ObjectProp<'text>> {
    let Value::Object(object) = value else {
        return None;
    };
    let mut seen = HashSet::new();
    for field in &object.properties {
        if !seen.insert(field.name.as_str()) {
            return Some(field);
        }
        if let Some(nested) = repeated_field(&field.value) {
            return Some(nested);
        }
    }
    None
}

pub(super) fn syntax_tree(text: &str) -> Option<Value<'_>> {
    let parsed =
        jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default());
    parsed.ok()?.value
}
