//! Changes the text only where the value differs, so that comments, order, quoting and layout stay.

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{
    CstArray, CstContainerNode, CstInputValue, CstLeafNode, CstNode, CstObject, CstObjectProp,
    CstRootNode,
};
use serde_json::Value;

use super::quoted_keys::QuotedKeys;
use crate::{Error, ErrorKind, JsonObject, Result};

/// The text of a file that holds the object `before`, changed to hold `after`.
pub fn edit(path: &Path, text: &str, before: &JsonObject, after: &JsonObject) -> Result<String> {
    let cannot_edit = |reason: &str| {
        let message = format!("{} cannot be edited in place: {reason}.", path.display());
        Error::new(ErrorKind::Unsupported, message)
            .with_hint("Nothing was changed. Make this change in an editor.")
    };
    let quoted = QuotedKeys::new(text);
    let shortened = super::cut::without_many_fields(&quoted.text, before, after);
    let root = CstRootNode::parse(
        shortened.as_deref().unwrap_or(&quoted.text),
        &ParseOptions::default(),
    )
    .map_err(|cause| cannot_edit(&cause.to_string()))?;
    edit_object(&root.object_value_or_set(), before, after);
    let edited = quoted.restore(&root.to_string());
    match super::parse(path, &edited) {
        Ok(read) if read.as_object() == Some(after) => Ok(edited),
        Ok(_) => Err(cannot_edit("the result would not read back as intended")),
        Err(cause) => {
            let problem = cause.issues().first().map_or("", |issue| &issue.message);
            Err(cannot_edit(&format!("the result {problem}")))
        }
    }
}

fn edit_object(object: &CstObject, before: &JsonObject, after: &JsonObject) {
    // Of two equal keys the last one is edited, and both are removed.
    let mut kept: HashMap<String, CstObjectProp> = HashMap::new();
    let mut removed = Vec::new();
    for field in object.properties() {
        match field.decoded_name() {
            Some(name) if after.contains_key(&name) => {
                kept.insert(name, field);
            }
            _ => removed.push(field),
        }
    }
    let mut added = Vec::new();
    for (name, new) in after {
        let (Some(field), Some(old)) = (kept.get(name), before.get(name)) else {
            added.push((name.clone(), input(new)));
            continue;
        };
        if old == new {
            continue;
        }
        let is_edited = field
            .value()
            .is_some_and(|node| edit_within(&node, old, new));
        if !is_edited {
            field.set_value(input(new));
        }
    }
    append_fields(object, added);
    for field in removed {
        field.remove();
    }
}

/// One `append` walks over all fields before it, so many fields are appended as one.
///
/// They are laid out as a nested object, whose text from the first value on then takes its place.
fn append_fields(object: &CstObject, fields: Vec<(String, CstInputValue)>) {
    const MAX_APPENDED_SINGLY: usize = 64;
    if fields.len() <= MAX_APPENDED_SINGLY {
        for (name, value) in fields {
            object.append(&name, value);
        }
        return;
    }
    let first_name = fields[0].0.clone();
    let holder = object.append(&first_name, CstInputValue::Object(fields));
    // Without the text the nested object stays, and the check of the edit then refuses it.
    if let Some(text) = holder.value().and_then(|node| text_from_first_value(&node)) {
        // The parser writes a number's text as it is.
        holder.set_value(CstInputValue::Number(text));
    }
}

/// An object's fields without its braces and its first key, indented one level less.
fn text_from_first_value(node: &CstNode) -> Option<String> {
    let first_field = node.as_object()?.properties().into_iter().next()?;
    let first_value = first_field.value()?.to_string();
    let text = node.to_string();
    let (opening, other_fields) = text.split_once(&first_field.to_string())?;
    let other_fields = other_fields.strip_suffix('}')?;
    let fields = first_value + other_fields.trim_end().trim_end_matches(',');
    match (opening.rfind('\n'), other_fields.rfind('\n')) {
        (Some(inner), Some(outer)) => {
            Some(fields.replace(&opening[inner..], &other_fields[outer..]))
        }
        _ => Some(fields),
    }
}

/// Edits an object or array that stays one, and says whether it did.
fn edit_within(node: &CstNode, before: &Value, after: &Value) -> bool {
    if let (Value::Object(before), Value::Object(after)) = (before, after)
        && let Some(object) = node.as_object()
    {
        edit_object(&object, before, after);
        return true;
    }
    if let (Value::Array(before), Value::Array(after)) = (before, after)
        && let Some(array) = node.as_array()
    {
        let reordered = reorder_array(&array, before, after);
        edit_array(&array, &reordered, after);
        return true;
    }
    false
}

/// Puts the items that stay in their new order, each with its comments. Gives the list as it is then.
fn reorder_array(array: &CstArray, before: &[Value], after: &[Value]) -> Vec<Value> {
    let mut new_indexes: HashMap<&Value, VecDeque<usize>> = HashMap::new();
    for (index, item) in after.iter().enumerate() {
        new_indexes.entry(item).or_default().push_back(index);
    }
    // The items that stay trade places among themselves. The others are left where they are.
    let mut places = Vec::new();
    let mut staying = Vec::new();
    for (old_index, item) in before.iter().enumerate() {
        if let Some(new_index) = new_indexes.get_mut(item).and_then(VecDeque::pop_front) {
            places.push(old_index);
            staying.push((new_index, old_index));
        }
    }
    let nodes = array.elements();
    let mut reordered = before.to_vec();
    if staying.is_sorted() || nodes.len() != before.len() {
        return reordered;
    }
    staying.sort_unstable();

    let mut place_of_node = HashMap::new();
    for (index, node) in nodes.iter().enumerate() {
        place_of_node.insert(node.child_index(), index);
    }
    for (place, (_, old_index)) in places.into_iter().zip(staying) {
        place_of_node.insert(nodes[old_index].child_index(), place);
        reordered[place] = before[old_index].clone();
    }
    array
        .sort_elements()
        .by_key(|node| place_of_node.get(&node.child_index()).copied());
    reordered
}

/// The last index of each item of a list, by its JSON text.
struct LastIndexes(HashMap<String, usize>);

impl LastIndexes {
    fn of(items: &[Value]) -> Self {
        let mut indexes = HashMap::new();
        for (index, item) in items.iter().enumerate() {
            indexes.insert(item.to_string(), index);
        }
        Self(indexes)
    }

    fn has_after(&self, item: &Value, index: usize) -> bool {
        self.0
            .get(&item.to_string())
            .is_some_and(|last| *last > index)
    }
}

/// Keeps the items that stay, with their comments.
fn edit_array(array: &CstArray, before: &[Value], after: &[Value]) {
    let old_items = LastIndexes::of(before);
    let new_items = LastIndexes::of(after);
    let nodes = array.elements();
    let mut old_index = 0;
    for (new_index, new) in after.iter().enumerate() {
        // The new item is written further on, so the old items before it are gone.
        while let (Some(node), Some(old)) = (nodes.get(old_index), before.get(old_index))
            && old != new
            && old_items.has_after(new, old_index)
        {
            node.clone().remove();
            old_index += 1;
        }
        let (Some(node), Some(old)) = (nodes.get(old_index), before.get(old_index)) else {
            array.insert(new_index, input(new));
            continue;
        };
        // The old item is needed further on, so the new one goes in before it.
        if old != new && new_items.has_after(old, new_index) {
            array.insert(new_index, input(new));
            continue;
        }
        if old != new && !edit_within(node, old, new) {
            replace(node.clone(), input(new));
        }
        old_index += 1;
    }
    for node in nodes.into_iter().skip(old_index) {
        node.remove();
    }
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
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(name, field)| (name.clone(), input(field)));
            CstInputValue::Object(fields.collect())
        }
    }
}
