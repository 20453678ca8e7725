//! Finds the lines on which values are written.

use std::collections::{HashMap, HashSet};

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};

use super::outline::Editable;

/// For each key path, the line of its value, or of the nearest enclosing one that exists. Lines count from 1.
pub fn lines_of(text: &str, paths: &[&[String]]) -> Vec<Option<u32>> {
    let text = Editable::new(text).text;
    let mut offsets = vec![None; paths.len()];
    if let Some(root) = tree(&text) {
        descend(
            &root,
            root.start(),
            paths.iter().copied().enumerate().collect(),
            &mut offsets,
        );
    }
    let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line =
        |offset: usize| u32::try_from(line_ends.partition_point(|end| *end < offset) + 1).ok();
    offsets.into_iter().map(|offset| line(offset?)).collect()
}

fn descend(
    value: &Value<'_>,
    start: usize,
    sought: Vec<(usize, &[String])>,
    offsets: &mut [Option<usize>],
) {
    let mut by_key: HashMap<&str, Vec<(usize, &[String])>> = HashMap::new();
    for (index, path) in sought {
        offsets[index] = Some(start);
        if let [key, rest @ ..] = path {
            by_key.entry(key).or_default().push((index, rest));
        }
    }
    let mut visit = |key: &str, child: &Value<'_>, start: usize| {
        if let Some(sought) = by_key.remove(key) {
            descend(child, start, sought, offsets);
        }
    };
    match value {
        // Backwards, since the last of two equal keys counts.
        Value::Object(object) => object
            .properties
            .iter()
            .rev()
            .for_each(|field| visit(field.name.as_str(), &field.value, field.start())),
        Value::Array(array) => array
            .elements
            .iter()
            .enumerate()
            .for_each(|(index, item)| visit(&index.to_string(), item, item.start())),
        _ => {}
    }
}

/// The first key that an object has twice, with the line of the second.
pub fn repeated_key(text: &str) -> Option<(String, usize)> {
    fn within(value: &Value<'_>) -> Option<(String, usize)> {
        let mut seen = HashSet::new();
        value.as_object()?.properties.iter().find_map(|field| {
            match seen.insert(field.name.as_str()) {
                true => within(&field.value),
                false => Some((field.name.as_str().into(), field.start())),
            }
        })
    }
    let text = Editable::new(text).text;
    let (key, offset) = within(&tree(&text)?)?;
    Some((key, text[..offset].matches('\n').count() + 1))
}

fn tree(text: &str) -> Option<Value<'_>> {
    jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default())
        .ok()?
        .value
}
