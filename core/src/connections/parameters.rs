//! Reads a JSON Schema as far as people need it: the parameters of a tool, and their types.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::Value;

use crate::base::json::one_or_many;

/// References may run in a circle, and unions may multiply.
const MAX_SCHEMA_STEPS: usize = 64;
/// How many of a union's lists are read for the types of their items.
const MAX_ITEM_SCHEMAS: usize = 4;
const UNION_KEYWORDS: &[&str] = &["anyOf", "oneOf", "allOf"];

/// One argument of a tool, or one field that a server asks for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct Parameter {
    /// Its key.
    pub name: String,
    /// What it means. May be empty.
    pub description: String,
    /// Whether it has to be given.
    pub required: bool,
    /// The JSON types that it takes. Empty if it takes any.
    pub types: Vec<String>,
    /// The types of its items, if it is a list.
    pub item_types: Vec<String>,
    /// The only values that it takes. Empty if it takes any.
    pub choices: Vec<Value>,
    /// What applies when it is left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_value: Option<Value>,
    /// The only values that its items take, if it is a list of such.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub item_choices: Option<Vec<Value>>,
    /// A title for each of `choices`, or else of `item_choices`, if the schema gives each one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub choice_titles: Option<Vec<String>>,
}

/// The schema, and those that it refers to or lists under the keywords.
///
/// Only references within the `root` document are followed.
fn expand<'a>(root: &'a Value, schema: &'a Value, keywords: &[&str]) -> Vec<&'a Value> {
    let mut found = vec![schema];
    for step in 0..MAX_SCHEMA_STEPS {
        let Some(schema) = found.get(step).copied() else {
            break;
        };
        if let Some(reference) = schema["$ref"].as_str()
            && let Some(pointer) = reference.strip_prefix('#')
            && let Some(referenced) = root.pointer(pointer)
        {
            found.push(referenced);
        }
        let lists = keywords.iter().filter_map(|key| schema[key].as_array());
        found.extend(lists.flatten().take(MAX_SCHEMA_STEPS));
    }
    found
}

fn declared_types(schema: &Value) -> impl Iterator<Item = &str> {
    one_or_many(&schema["type"])
        .iter()
        .filter_map(Value::as_str)
}

fn is_string_enum(schema: &Value) -> bool {
    let values = schema["enum"].as_array();
    values.is_some_and(|values| values.iter().all(Value::is_string))
}

/// The types that any of the schemas allows, with `null` last.
fn types_of(schemas: &[&Value]) -> Vec<String> {
    let mut types = IndexSet::new();
    for schema in schemas {
        types.extend(declared_types(schema));
    }
    if schemas.iter().any(|schema| is_string_enum(schema)) {
        types.insert("string");
    }
    types.sort_by_key(|kind| *kind == "null");
    types.into_iter().map(String::from).collect()
}

/// Whether the schema takes every value of some type other than `null`.
fn takes_any_value(schema: &Value) -> bool {
    let limiting = ["enum", "const", "oneOf", "anyOf"];
    let is_limited = limiting.iter().any(|key| schema.get(key).is_some());
    !is_limited && declared_types(schema).any(|kind| kind != "null")
}

/// The only values that the schemas allow. Empty if they allow any.
fn choices_of(schemas: &[&Value]) -> Vec<Value> {
    let mut choices = Vec::new();
    for schema in schemas {
        if takes_any_value(schema) {
            return Vec::new();
        }
        if let Some(values) = schema["enum"].as_array() {
            choices.extend_from_slice(values);
        }
        if let Some(value) = schema.get("const") {
            choices.push(value.clone());
        }
    }
    choices
}

/// The titles of the choices, in their order. `None` unless each has one.
fn titles_of(schemas: &[&Value], choices: &[Value]) -> Option<Vec<String>> {
    let mut titles = Vec::new();
    for schema in schemas {
        // This is the older way to give titles.
        if let Some(names) = schema["enumNames"].as_array() {
            titles.extend(names.iter().filter_map(Value::as_str).map(String::from));
        }
        if schema.get("const").is_some() {
            titles.push(schema["title"].as_str()?.into());
        }
    }
    (!choices.is_empty() && titles.len() == choices.len()).then_some(titles)
}

impl Parameter {
    /// The parameters of an object's schema, in its order.
    pub(crate) fn all_of(schema: &Value) -> Vec<Self> {
        let mut required = HashSet::new();
        let mut properties = IndexMap::new();
        for part in expand(schema, schema, &["allOf"]) {
            let names = one_or_many(&part["required"]).iter();
            required.extend(names.filter_map(Value::as_str));
            if let Some(declared) = part["properties"].as_object() {
                properties.extend(declared);
            }
        }
        properties
            .into_iter()
            .map(|(name, property)| Self {
                required: required.contains(name.as_str()),
                ..Self::optional(schema, name, property)
            })
            .collect()
    }

    fn optional(root: &Value, name: &str, schema: &Value) -> Self {
        let alternatives = expand(root, schema, UNION_KEYWORDS);
        let item_schemas: Vec<&Value> = alternatives
            .iter()
            .filter_map(|schema| schema.get("items"))
            .take(MAX_ITEM_SCHEMAS)
            .flat_map(|items| expand(root, items, UNION_KEYWORDS))
            .collect();
        let description = alternatives
            .iter()
            .find_map(|schema| schema["description"].as_str().or(schema["title"].as_str()));
        let choices = choices_of(&alternatives);
        let item_choices = choices_of(&item_schemas);
        let choice_titles = if choices.is_empty() {
            titles_of(&item_schemas, &item_choices)
        } else {
            titles_of(&alternatives, &choices)
        };
        Self {
            name: name.into(),
            description: description.unwrap_or("").into(),
            required: false,
            types: types_of(&alternatives),
            item_types: types_of(&item_schemas),
            choices,
            default_value: schema.get("default").cloned(),
            item_choices: (!item_choices.is_empty()).then_some(item_choices),
            choice_titles,
        }
    }

    /// Its type for a reader, such as `string[]` or `"asc" | "desc"`.
    pub fn type_label(&self) -> String {
        let labels: Vec<String> = if !self.choices.is_empty() {
            self.choices.iter().map(Value::to_string).collect()
        } else if !self.types.is_empty() {
            self.types.iter().map(|kind| self.label_of(kind)).collect()
        } else {
            return "any".into();
        };
        labels.join(" | ")
    }

    fn label_of(&self, kind: &str) -> String {
        match self.item_types.as_slice() {
            [item_type] if kind == "array" => format!("{item_type}[]"),
            _ => kind.into(),
        }
    }
}

/// A tool on one line: `name(required: type, optional?: type)`.
pub(crate) fn signature(name: &str, parameters: &[Parameter]) -> String {
    let mut shown = Vec::new();
    for parameter in parameters {
        let mark = if parameter.required { "" } else { "?" };
        let label = parameter.type_label();
        shown.push(format!("{}{mark}: {label}", parameter.name));
    }
    format!("{name}({})", shown.join(", "))
}

#[cfg(test)]
pub(super) mod tests {
    use serde_json::json;

    use super::*;

    pub(crate) fn sample_schema() -> Value {
        json!({
            "type": "object",
            "required": ["path"],
            "$defs": {
                "N": {"type": "integer"},
                "Loop": {"$ref": "#/$defs/Loop"},
            },
            "properties": {
                "path": {"type": "string"},
                "count": {"anyOf": [{"$ref": "#/$defs/N"}, {"type": "null"}]},
                "deep": {"type": "boolean"},
                "tags": {"type": "array", "items": {"type": "string"}},
                "order": {"type": "string", "enum": ["asc", "desc"]},
                "free": {"$ref": "#/$defs/Loop"},
            },
        })
    }

    #[test]
    fn choices_have_titles_only_if_each_has_one() {
        let titles = |property: Value| {
            let mut parameters = Parameter::all_of(&json!({"properties": {"a": property}}));
            json!(parameters.remove(0).choice_titles)
        };
        let titled = json!({"oneOf": [{"const": 1, "title": "One"}]});
        let list = json!({"type": "array", "items": titled});
        let older = json!({"enum": [1], "enumNames": ["One"]});
        for property in [titled, list, older] {
            assert_eq!(titles(property), json!(["One"]));
        }
        let too_few = json!({"enum": [1, 2], "enumNames": ["One"]});
        assert_eq!(titles(too_few), Value::Null);
    }

    #[test]
    fn a_signature_shows_what_is_optional() {
        let expected = concat!(
            "find(path: string, count?: integer | null, deep?: boolean, tags?: string[], ",
            r#"order?: "asc" | "desc", free?: any)"#,
        );
        let parameters = Parameter::all_of(&sample_schema());
        assert_eq!(signature("find", &parameters), expected);
    }
}
