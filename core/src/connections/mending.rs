//! Mends the items of lists, since the official SDK rejects a whole list for one odd item.

mod patterns;
mod schemas;

use serde_json::Value;

pub(super) use self::schemas::OutputSchema;
use crate::RawObject;
use crate::mcp::ListKind;

/// What the SDK accepts as a value.
enum Shape {
    Text,
    Flag,
    Number,
    /// A number from 0 to 1.
    Fraction,
    /// A date and time in RFC 3339.
    Timestamp,
    OneOf(&'static [&'static str]),
    ListOf(&'static Shape),
    /// An object, which may have other fields too.
    Object(&'static [Field]),
}

enum Field {
    Required(&'static str, Shape),
    Optional(&'static str, Shape),
}

use Field::{Optional, Required};

const ICON: Shape = Shape::Object(&[
    Required("src", Shape::Text),
    Optional("mimeType", Shape::Text),
    Optional("sizes", Shape::ListOf(&Shape::Text)),
    Optional("theme", Shape::OneOf(&["light", "dark"])),
]);
const TOOL_ANNOTATIONS: Shape = Shape::Object(&[
    Optional("title", Shape::Text),
    Optional("readOnlyHint", Shape::Flag),
    Optional("destructiveHint", Shape::Flag),
    Optional("idempotentHint", Shape::Flag),
    Optional("openWorldHint", Shape::Flag),
]);
const TASK_SUPPORT: Shape = Shape::OneOf(&["required", "optional", "forbidden"]);
const PROMPT_ARGUMENT: Shape = Shape::Object(&[
    Required("name", Shape::Text),
    Optional("description", Shape::Text),
    Optional("required", Shape::Flag),
]);
const ROLE: Shape = Shape::OneOf(&["user", "assistant"]);
const RESOURCE_ANNOTATIONS: Shape = Shape::Object(&[
    Optional("audience", Shape::ListOf(&ROLE)),
    Optional("priority", Shape::Fraction),
    Optional("lastModified", Shape::Timestamp),
]);

/// The optional fields of every item, and then those of each kind.
const COMMON_FIELDS: &[(&str, Shape)] = &[
    ("title", Shape::Text),
    ("description", Shape::Text),
    ("icons", Shape::ListOf(&ICON)),
    ("_meta", Shape::Object(&[])),
];
const TOOL_FIELDS: &[(&str, Shape)] = &[
    ("annotations", TOOL_ANNOTATIONS),
    (
        "execution",
        Shape::Object(&[Optional("taskSupport", TASK_SUPPORT)]),
    ),
];
const PROMPT_FIELDS: &[(&str, Shape)] = &[("arguments", Shape::ListOf(&PROMPT_ARGUMENT))];
const RESOURCE_FIELDS: &[(&str, Shape)] = &[
    ("mimeType", Shape::Text),
    ("size", Shape::Number),
    ("annotations", RESOURCE_ANNOTATIONS),
];

impl Shape {
    /// Removes the parts of the value that do not fit. Returns whether the rest can stay.
    fn mend(&self, value: &mut Value) -> bool {
        match (self, value) {
            (Self::Text, Value::String(_)) => true,
            (Self::Flag, Value::Bool(_)) => true,
            (Self::Number, Value::Number(_)) => true,
            (Self::Fraction, Value::Number(number)) => number
                .as_f64()
                .is_some_and(|number| (0.0..=1.0).contains(&number)),
            (Self::Timestamp, Value::String(text)) => is_timestamp(text),
            (Self::OneOf(words), Value::String(text)) => words.contains(&text.as_str()),
            (Self::ListOf(shape), Value::Array(items)) => {
                items.retain_mut(|item| shape.mend(item));
                true
            }
            (Self::Object(fields), Value::Object(object)) => {
                fields.iter().all(|field| field.mend(object))
            }
            _ => false,
        }
    }
}

impl Field {
    /// Returns whether the object can stay.
    fn mend(&self, object: &mut crate::JsonObject) -> bool {
        match self {
            Required(key, shape) => object.get_mut(*key).is_some_and(|value| shape.mend(value)),
            Optional(key, shape) => {
                if object.get_mut(*key).is_some_and(|value| !shape.mend(value)) {
                    object.shift_remove(*key);
                }
                true
            }
        }
    }
}

/// The parser takes only UTC, so an offset is checked apart, as a time of day.
fn is_timestamp(text: &str) -> bool {
    let is_utc = |text: &str| humantime::parse_rfc3339(text).is_ok();
    if text.ends_with('Z') {
        return is_utc(text);
    }
    text.rsplit_once(['+', '-']).is_some_and(|(local, offset)| {
        is_utc(&format!("{local}Z")) && is_utc(&format!("2000-01-01T{offset}:00Z"))
    })
}

/// Mends one item of a list, and names the fields that it changed. The others stay as they came.
pub(crate) fn mend_item(kind: ListKind, item: &mut RawObject) -> Vec<&'static str> {
    let own_fields = match kind {
        ListKind::TOOLS => TOOL_FIELDS,
        ListKind::PROMPTS => PROMPT_FIELDS,
        _ => RESOURCE_FIELDS,
    };
    let mut changed = Vec::new();
    for (key, shape) in COMMON_FIELDS.iter().chain(own_fields) {
        if mend_field(item, key, |value| shape.mend(value)) {
            changed.push(*key);
        }
    }
    if kind == ListKind::TOOLS && mend_field(item, "inputSchema", schemas::mend_input_schema) {
        changed.push("inputSchema");
    }
    let remove_names = |schema: &mut Value| {
        schemas::remove_names(schema);
        true
    };
    if kind == ListKind::TOOLS && mend_field(item, "outputSchema", remove_names) {
        changed.push("outputSchema");
    }
    // A resource needs a name, and its URI makes a fair one.
    if item.get::<String>("name").is_none()
        && let Some(uri) = item
            .get::<String>("uri")
            .or_else(|| item.get("uriTemplate"))
    {
        item.set("name", &uri);
        changed.push("name");
    }
    changed
}

/// Returns whether the field was changed or removed.
fn mend_field(item: &mut RawObject, key: &str, mend: impl Fn(&mut Value) -> bool) -> bool {
    let Some(raw) = item.get::<crate::RawJson>(key) else {
        return false;
    };
    let original = raw.to_value();
    let mut mended = original.clone();
    if !mend(&mut mended) {
        item.remove(key);
    } else if mended != original {
        item.set(key, &mended);
    } else {
        return false;
    }
    true
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn mended(kind: ListKind, item: Value) -> Value {
        let mut item = RawObject::of(&item);
        mend_item(kind, &mut item);
        json!(item)
    }

    #[test]
    fn only_the_odd_parts_of_a_tool_go() {
        let tool = json!({
            "name": "t",
            "description": null,
            "icons": [{"src": "a", "sizes": "48x48"}, {}],
            "annotations": {"readOnlyHint": "yes", "destructiveHint": true},
            "inputSchema": {"type": "object", "properties": {"a": true}, "required": ["a", 1]},
            "x-vendor": null,
        });
        let expected = json!({
            "name": "t",
            "icons": [{"src": "a"}],
            "annotations": {"destructiveHint": true},
            "inputSchema": {"type": "object", "properties": {"a": {}}, "required": ["a"]},
            "x-vendor": null,
        });
        assert_eq!(mended(ListKind::TOOLS, tool), expected);
        assert!(mend_item(ListKind::TOOLS, &mut RawObject::of(&expected)).is_empty());
    }

    #[test]
    fn a_resource_gets_a_name_and_keeps_only_a_time_with_a_zone() {
        for (time, is_kept) in [
            ("2026-01-02T03:04:05Z", true),
            ("2026-01-02T03:04:05.123-05:00", true),
            ("2026-01-02T03:04:05", false),
            ("2026-01-02", false),
        ] {
            let resource = json!({"uri": "a:b", "annotations": {"lastModified": time}});
            let resource = mended(ListKind::RESOURCES, resource);
            assert_eq!(resource["name"], "a:b");
            let kept = resource["annotations"].get("lastModified");
            assert_eq!(kept.is_some(), is_kept, "{time}");
        }
    }
}
