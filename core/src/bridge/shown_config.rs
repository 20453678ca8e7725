//! Compares the saved `mcp` section with what a Gateway shows of the same file.

use serde_json::Value;

use crate::JsonObject;
use crate::definition::REDACTED;

const INCLUDE_KEY: &str = "$include";

/// How alike two values are. Of several parts, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Same,
    /// The Gateway masks some values, or shows them with its own variables filled in.
    SameButForHiddenValues,
    Different,
}

/// What has become of a `${VAR}` in the config that the Gateway shows.
#[derive(Clone, Copy, PartialEq)]
enum Variables {
    AsWritten,
    FilledIn,
}

/// `written` is the Gateway's whole file without its includes. `resolved` is its `mcp` with them.
pub(super) fn likeness(ours: &JsonObject, written: &Value, resolved: &JsonObject) -> Likeness {
    let has_whole_section = written.get(INCLUDE_KEY).is_none() && !has_include(&written["mcp"]);
    match written["mcp"].as_object() {
        Some(theirs) if has_whole_section => of_objects(ours, theirs, Variables::AsWritten),
        _ => of_objects(ours, resolved, Variables::FilledIn),
    }
}

fn has_include(value: &Value) -> bool {
    match value {
        Value::Object(fields) => {
            fields.contains_key(INCLUDE_KEY) || fields.values().any(has_include)
        }
        Value::Array(items) => items.iter().any(has_include),
        _ => false,
    }
}

fn of_objects(ours: &JsonObject, theirs: &JsonObject, variables: Variables) -> Likeness {
    if ours.len() != theirs.len() {
        return Likeness::Different;
    }
    let fields = ours.iter().map(|(key, ours)| match theirs.get(key) {
        Some(theirs) => of_values(ours, theirs, variables),
        None => Likeness::Different,
    });
    fields.max().unwrap_or(Likeness::Same)
}

fn of_values(ours: &Value, theirs: &Value, variables: Variables) -> Likeness {
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(theirs)) => of_objects(ours, theirs, variables),
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            let items = ours.iter().zip(theirs);
            let items = items.map(|(ours, theirs)| of_values(ours, theirs, variables));
            items.max().unwrap_or(Likeness::Same)
        }
        // JavaScript has one type of number.
        (Value::Number(ours), Value::Number(theirs)) if ours.as_f64() == theirs.as_f64() => {
            Likeness::Same
        }
        _ if ours == theirs => Likeness::Same,
        (_, Value::String(theirs)) if theirs.contains(REDACTED) => Likeness::SameButForHiddenValues,
        (Value::String(ours), _) if variables == Variables::FilledIn && ours.contains("${") => {
            Likeness::SameButForHiddenValues
        }
        _ => Likeness::Different,
    }
}
