//! What the official SDK demands of a tool's schemas.
//!
//! It checks the top of both, and compiles each output schema as soon as it has the list.

use serde_json::{Value, json};

use super::patterns::is_javascript_pattern;

const TYPES: [&str; 7] = [
    "string", "number", "integer", "boolean", "null", "object", "array",
];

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
        if !schema.is_object() || !compiles(schema, schema) {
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
        "$ref" => value
            .as_str()
            .is_some_and(|reference| resolves(root, reference)),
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
        "format" | "$id" => value.is_string(),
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

/// The SDK fetches nothing, so only a pointer into the same document can be followed.
fn resolves(root: &Value, reference: &str) -> bool {
    let Some(pointer) = reference.strip_prefix('#') else {
        return false;
    };
    let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8_lossy();
    root.pointer(&pointer).is_some()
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
        ] {
            assert_eq!(
                with_property(&property),
                OutputSchema::Invalid,
                "{property}"
            );
        }
    }

    #[test]
    fn usual_schemas_are_accepted() {
        for property in [
            json!({"$ref": "#/$defs/A%20B"}),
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
