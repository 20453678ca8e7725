//! Changes the text only where the value differs, so that comments, order, quoting and layout stay.

use std::collections::HashMap;
use std::path::Path;

use crate::{Error, ErrorKind, JsonObject, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{
    CstArray, CstContainerNode, CstInputValue, CstLeafNode, CstNode, CstObject, CstObjectProp,
    CstRootNode,
};
use serde_json::Value;

use super::outline::Editable;

/// The text of a file that holds the object `before`, changed to hold `after`.
pub fn edit(path: &Path, text: &str, before: &JsonObject, after: &JsonObject) -> Result<String> {
    let cannot = |reason: &str| {
        Error::new(
            ErrorKind::Unsupported,
            format!("{} cannot be edited in place: {reason}.", path.display()),
        )
        .with_hint("Nothing was changed. Make this change in an editor.")
    };
    let editable = Editable::new(text);
    let root = CstRootNode::parse(&editable.text, &ParseOptions::default())
        .map_err(|cause| cannot(&cause.to_string()))?;
    edit_object(&root.object_value_or_set(), before, after);
    let edited = editable.restore(&root.to_string());
    match super::parse(path, &edited) {
        Ok(read) if read.as_object() == Some(after) => Ok(edited),
        Ok(_) => Err(cannot("the result would not read back as intended")),
        Err(cause) => Err(cannot(&format!(
            "the result {}",
            cause.issues().first().map_or("", |issue| &issue.message)
        ))),
    }
}

fn edit_object(object: &CstObject, before: &JsonObject, after: &JsonObject) {
    // Of two equal keys the last one counts, and both go.
    let mut written: HashMap<String, CstObjectProp> = HashMap::new();
    let mut removed = Vec::new();
    for field in object.properties() {
        match field.decoded_name() {
            Some(name) if after.contains_key(&name) => drop(written.insert(name, field)),
            _ => removed.push(field),
        }
    }
    for (name, new) in after {
        match written.get(name).zip(before.get(name)) {
            Some((_, old)) if old == new => {}
            Some((field, old))
                if field
                    .value()
                    .is_some_and(|node| edit_within(&node, old, new)) => {}
            Some((field, _)) => field.set_value(input(new)),
            None => drop(object.append(name, input(new))),
        }
    }
    removed.into_iter().for_each(CstObjectProp::remove);
}

/// Edits an object or array that stays one, and says whether it did.
fn edit_within(node: &CstNode, before: &Value, after: &Value) -> bool {
    match (before, after) {
        (Value::Object(before), Value::Object(after)) => node
            .as_object()
            .map(|object| edit_object(&object, before, after)),
        (Value::Array(before), Value::Array(after)) => node
            .as_array()
            .map(|array| edit_array(&array, before, after)),
        _ => None,
    }
    .is_some()
}

/// Keeps the items that stay, with their comments.
fn edit_array(array: &CstArray, before: &[Value], after: &[Value]) {
    let last_places = |items: &[Value]| {
        items
            .iter()
            .enumerate()
            .map(|(at, item)| (item.to_string(), at))
            .collect()
    };
    let (in_before, in_after): (HashMap<_, _>, HashMap<_, _>) =
        (last_places(before), last_places(after));
    let follows = |places: &HashMap<String, usize>, item: &Value, at| {
        places.get(&item.to_string()).is_some_and(|last| *last > at)
    };
    let mut written = array
        .elements()
        .into_iter()
        .zip(before)
        .enumerate()
        .peekable();
    for (index, new) in after.iter().enumerate() {
        while let Some((_, (gone, _))) =
            written.next_if(|(at, (_, old))| *old != new && follows(&in_before, new, *at))
        {
            gone.remove();
        }
        match written.next_if(|(_, (_, old))| *old == new || !follows(&in_after, old, index)) {
            Some((_, (node, old))) if old == new || edit_within(&node, old, new) => {}
            Some((_, (node, _))) => replace(node, input(new)),
            None => drop(array.insert(index, input(new))),
        }
    }
    written.for_each(|(_, (node, _))| node.remove());
}

fn replace(node: CstNode, value: CstInputValue) {
    match node {
        CstNode::Container(CstContainerNode::Object(old)) => old.replace_with(value),
        CstNode::Container(CstContainerNode::Array(old)) => old.replace_with(value),
        CstNode::Leaf(CstLeafNode::StringLit(old)) => old.replace_with(value),
        CstNode::Leaf(CstLeafNode::NumberLit(old)) => old.replace_with(value),
        CstNode::Leaf(CstLeafNode::BooleanLit(old)) => old.replace_with(value),
        CstNode::Leaf(CstLeafNode::NullKeyword(old)) => old.replace_with(value),
        CstNode::Leaf(CstLeafNode::WordLit(old)) => old.replace_with(value),
        _ => None,
    };
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(name, field)| (name.clone(), input(field)))
                .collect(),
        ),
    }
}
