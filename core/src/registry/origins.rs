//! Tells which saved server each entry of an edited section was made from.
//!
//! Two entries can look alike while their secrets are masked. So the text names each one's origin.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::JsonObject;

/// The key of an entry that holds the name under which it is saved. It is never saved itself.
const ORIGIN_KEY: &str = "$savedAs";

/// Writes its name into each server of the section.
pub(super) fn mark(section: &mut JsonObject) {
    let Some(Value::Object(servers)) = section.get_mut("servers") else {
        return;
    };
    for (name, entry) in servers {
        if let Value::Object(fields) = entry {
            fields.insert(ORIGIN_KEY.into(), name.as_str().into());
        }
    }
}

/// Takes the marks out of the servers, and gives them by the name of their entry.
pub(super) fn take_marks(servers: &mut JsonObject) -> HashMap<String, Value> {
    let mut marks = HashMap::new();
    for (name, entry) in servers {
        if let Value::Object(fields) = entry
            && let Some(mark) = fields.shift_remove(ORIGIN_KEY)
        {
            marks.insert(name.clone(), mark);
        }
    }
    marks
}

/// The name in `edited` of each loaded server that is still there.
///
/// An entry that is none of these is new, and gets nobody's secrets. So is a second copy.
pub(super) fn new_names(
    loaded: &JsonObject,
    edited: &JsonObject,
    marks: &HashMap<String, Value>,
) -> HashMap<String, String> {
    let mut new_names = HashMap::new();
    for name in edited.keys() {
        if let Some(Value::String(origin)) = marks.get(name)
            && loaded.contains_key(origin)
            && (origin == name || !new_names.contains_key(origin))
        {
            new_names.insert(origin.clone(), name.clone());
        }
    }

    // Without a mark, an entry is a server whose name is gone if it equals that one alone.
    let mut gone: HashMap<&Value, Vec<&String>> = HashMap::new();
    for (name, entry) in loaded {
        if !edited.contains_key(name) && !new_names.contains_key(name) {
            gone.entry(entry).or_default().push(name);
        }
    }
    let mut renamed = HashSet::new();
    for (name, entry) in edited {
        let is_new_or_changed = loaded.get(name) != Some(entry);
        if !marks.contains_key(name)
            && is_new_or_changed
            && let Some(&[origin]) = gone.remove(entry).as_deref()
        {
            new_names.insert(origin.clone(), name.clone());
            renamed.insert(name);
        }
    }
    for name in edited.keys() {
        if !marks.contains_key(name) && !renamed.contains(name) && loaded.contains_key(name) {
            new_names.entry(name.clone()).or_insert(name.clone());
        }
    }
    new_names
}
