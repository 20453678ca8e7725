//! What the official SDK demands of a tool's schemas.
//!
//! It checks the top of both, and compiles each output schema as soon as it has the list.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::patterns::is_javascript_pattern;

const TYPES: [&str; 7] = [
    "string", "number", "integer", "boolean", "null", "object", "array",
];

/// The keywords that give a schema a name.
const NAMES: [&str; 3] = ["$id", "$anchor", "$dynamicAnchor"];
/// The formats whose values the validator can compare.
const ORDERED_FORMATS: [&str; 3] = ["date", "time", "date-time"];
/// How many references may lead straight to another. A circle of them never ends.
const MAX_REFERENCES_IN_A_ROW: usize = 32;

/// Takes the names off an output schema and its parts.
///
/// The SDK uses the first schema of a name for every tool, and throws if parts share a name.
pub(super) fn remove_names(schema: &mut Value) {
    match schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(remove_names),
        Value::Object(keywords) => {
            keywords.retain(|keyword, _| !NAMES.contains(&keyword.as_str()));
            for (keyword, value) in keywords {
                remove_names_below(keyword, value);
            }
        }
        _ => {}
    }
}

fn remove_names_below(keyword: &str, value: &mut Value) {
    match (keyword, value) {
        ("const" | "enum" | "default" | "examples", _) => {}
        (
            "properties" | "patternProperties" | "dependencies" | "$defs" | "definitions",
            Value::Object(schemas),
        ) => schemas.values_mut().for_each(remove_names),
        (_, value) => remove_names(value),
    }
}

/// Makes `properties` an object of objects, and `required` a list of names. The schema stays.
pub(super) fn mend_input_schema(schema: &mut Value) -> bool {
    let Some(schema) = schema.as_object_mut() else {
        return true;
    };
    match schema.get_mut("properties") {
        Some(Value::Object(properties)) => {
            for property in properties.values_mut() {
                match property {
                    Value::Object(_) => {}
                    Value::Bool(false) => *property = json!({"not": {}}),
                    _ => *property = json!({}),
                }
            }
        }
        _ => {
            schema.shift_remove("properties");
        }
    }
    match schema.get_mut("required") {
        Some(Value::Array(names)) => names.retain(Value::is_string),
        _ => {
            schema.shift_remove("required");
        }
    }
    true
}

/// Which clients accept a tool's `outputSchema`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OutputSchema {
    /// All do, or the tool has none.
    Accepted,
    /// It is valid, but before 2026-07-28 it had to describe an object.
    StatelessOnly,
    Invalid,
}

impl OutputSchema {
    pub(crate) fn of(schema: Option<&Value>) -> Self {
        let Some(schema) = schema else {
            return Self::Accepted;
        };
        if !schema.is_object() || !compiles(schema, schema) || !targets_compile(schema) {
            return Self::Invalid;
        }
        let properties = schema["properties"].as_object();
        let has_plain_properties = properties.is_none_or(|all| all.values().all(Value::is_object));
        if schema["type"] == "object" && has_plain_properties {
            Self::Accepted
        } else {
            Self::StatelessOnly
        }
    }
}

/// Whether a schema within `root` is free of the faults at which the SDK's validator throws.
fn compiles(root: &Value, schema: &Value) -> bool {
    match schema {
        Value::Bool(_) => true,
        Value::Object(keywords) => keywords
            .iter()
            .all(|(keyword, value)| keyword_compiles(root, schema, keyword, value)),
        _ => false,
    }
}

fn keyword_compiles(root: &Value, schema: &Value, keyword: &str, value: &Value) -> bool {
    let is_schema = |value: &Value| compiles(root, value);
    let is_schema_list = |value: &Value| {
        value
            .as_array()
            .is_some_and(|all| all.iter().all(is_schema))
    };
    match keyword {
        // This is how draft 4 spelled `$id`.
        "id" => false,
        // The references within a part that has a URI would lead elsewhere once that is removed.
        "$id" => {
            let is_anchor = value.as_str().is_some_and(|id| id.starts_with('#'));
            is_anchor || std::ptr::eq(root, schema) || !has_reference(schema)
        }
        "$async" => value == false,
        "formatMinimum" | "formatMaximum" | "formatExclusiveMinimum" | "formatExclusiveMaximum" => {
            value.is_string()
                && ORDERED_FORMATS
                    .iter()
                    .any(|format| schema["format"] == *format)
        }
        "$ref" => final_target(root, schema).is_some(),
        "type" => match value {
            Value::Array(types) => types.iter().all(is_type),
            single => is_type(single),
        },
        "nullable" => match (value.as_bool(), schema.get("type")) {
            (Some(true), Some(_)) => true,
            (Some(false), Some(Value::Array(types))) => !types.contains(&"null".into()),
            (Some(false), Some(single)) => single != "null",
            _ => false,
        },
        "dependencies" => value
            .as_object()
            .is_some_and(|all| all.values().all(|one| one.is_array() || is_schema(one))),
        "enum" => value.as_array().is_some_and(|values| !values.is_empty()),
        "required" => value
            .as_array()
            .is_some_and(|names| names.iter().all(Value::is_string)),
        "pattern" => value.as_str().is_some_and(is_javascript_pattern),
        "format" => value.is_string(),
        "uniqueItems" => value.is_boolean(),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
            value.is_number()
        }
        "minLength" | "maxLength" | "minItems" | "maxItems" => value.is_number(),
        "minProperties" | "maxProperties" => value.is_number(),
        "anyOf" | "oneOf" | "allOf" => is_schema_list(value),
        "items" => is_schema(value) || is_schema_list(value),
        "additionalProperties" | "additionalItems" | "propertyNames" => is_schema(value),
        "not" | "contains" | "if" | "then" | "else" => is_schema(value),
        "properties" | "$defs" | "definitions" => value
            .as_object()
            .is_some_and(|all| all.values().all(is_schema)),
        "patternProperties" => value.as_object().is_some_and(|all| {
            all.keys().all(|key| is_javascript_pattern(key)) && all.values().all(is_schema)
        }),
        _ => true,
    }
}

fn is_type(value: &Value) -> bool {
    value.as_str().is_some_and(|name| TYPES.contains(&name))
}

fn has_reference(part: &Value) -> bool {
    match part {
        Value::Array(items) => items.iter().any(has_reference),
        Value::Object(keywords) => {
            keywords.contains_key("$ref") || keywords.values().any(has_reference)
        }
        _ => false,
    }
}

/// What a schema's `$ref` leads to.
///
/// The SDK fetches nothing, so only a pointer into the same document can be followed.
fn target<'a>(root: &'a Value, schema: &Value) -> Option<&'a Value> {
    let pointer = schema["$ref"].as_str()?.strip_prefix('#')?;
    root.pointer(&percent_encoding::percent_decode_str(pointer).decode_utf8_lossy())
}

/// The first schema on the way that has no `$ref` itself.
fn final_target<'a>(root: &'a Value, mut schema: &'a Value) -> Option<&'a Value> {
    for _ in 0..MAX_REFERENCES_IN_A_ROW {
        schema = target(root, schema)?;
        if schema.get("$ref").is_none() {
            return Some(schema);
        }
    }
    None
}

/// A reference may lead to a part under any keyword, as in OpenAPI's `components`.
fn targets_compile(root: &Value) -> bool {
    let mut checked = HashSet::new();
    let mut parts = vec![root];
    while let Some(part) = parts.pop() {
        match part {
            Value::Array(items) => parts.extend(items),
            Value::Object(keywords) => parts.extend(keywords.values()),
            _ => {}
        }
        if let Some(target) = target(root, part)
            && checked.insert(std::ptr::from_ref(target))
            && !compiles(root, target)
        {
            return false;
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_property(property: &Value) -> OutputSchema {
        let schema =
            json!({"type": "object", "$defs": {"A B": {}}, "properties": {"id": property}});
        OutputSchema::of(Some(&schema))
    }

    #[test]
    fn a_schema_that_the_validator_cannot_compile_is_invalid() {
        for property in [
            json!({"$ref": "#/$defs/Missing"}),
            json!({"$ref": "https://example.com/schema"}),
            json!({"type": "int"}),
            json!({"items": {"required": true}}),
            json!({"minimum": 0, "exclusiveMinimum": true}),
            json!({"enum": []}),
            json!({"nullable": true}),
            json!({"pattern": "(?P<name>a)"}),
            json!({"pattern": r"a\-b"}),
            json!({"pattern": "[a"}),
            json!({"$ref": "#/properties/id"}),
            json!({"$ref": "#/type"}),
            json!({"$ref": "#/properties/id/other", "other": {"type": "int"}}),
            json!({"format": "date", "formatMinimum": 1}),
            json!({"formatMaximum": "2026-01-01"}),
            json!({"$async": true}),
            json!({"$id": "part", "items": {"$ref": "#"}}),
        ] {
            assert_eq!(
                with_property(&property),
                OutputSchema::Invalid,
                "{property}"
            );
        }
    }

    #[test]
    fn names_go_and_data_stays() {
        let mut schema = json!({
            "$id": "a",
            "properties": {"$id": {"const": {"$id": 1}}, "default": {"$anchor": "b"}},
            "anyOf": [{"$id": "a"}],
        });
        remove_names(&mut schema);
        let expected = json!({
            "properties": {"$id": {"const": {"$id": 1}}, "default": {}},
            "anyOf": [{}],
        });
        assert_eq!(schema, expected);
    }

    #[test]
    fn usual_schemas_are_accepted() {
        for property in [
            json!({"$ref": "#/$defs/A%20B"}),
            json!({"$id": "part", "type": "string"}),
            json!({"anyOf": [{"$ref": "#"}, {"type": ["string", "null"]}]}),
            json!({"pattern": r"^(?:[a-z\-(]+|\d{2})\.$", "default": {"type": 7}}),
        ] {
            assert_eq!(
                with_property(&property),
                OutputSchema::Accepted,
                "{property}"
            );
        }
    }
}
