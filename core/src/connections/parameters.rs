//! Reads a JSON Schema as far as people need it: to see a signature, and to type `key=value`.

use serde::Serialize;
use serde_json::Value;

use crate::base::text::{closest, suggestion};
use crate::{Error, JsonObject, Result};

/// References may run in a circle, and unions may multiply.
const MAX_SCHEMA_STEPS: usize = 64;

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
}

/// The schema and those that it refers to or unites. Only references within the document are followed.
fn alternatives<'a>(root: &'a Value, schema: &'a Value, combinators: &[&str]) -> Vec<&'a Value> {
    let mut found = vec![schema];
    for step in 0..MAX_SCHEMA_STEPS {
        let Some(schema) = found.get(step).copied() else {
            break;
        };
        found.extend(
            schema["$ref"]
                .as_str()
                .and_then(|reference| root.pointer(reference.strip_prefix('#')?)),
        );
        found.extend(
            combinators
                .iter()
                .filter_map(|key| schema[key].as_array())
                .flatten()
                .take(MAX_SCHEMA_STEPS),
        );
    }
    found
}

fn union<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    alternatives(root, schema, &["anyOf", "oneOf", "allOf"])
}

fn one_or_many(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn types_of(schemas: &[&Value]) -> Vec<String> {
    let types = schemas
        .iter()
        .flat_map(|schema| one_or_many(&schema["type"]))
        .filter_map(Value::as_str);
    let has_words = |schema: &&Value| {
        schema["enum"]
            .as_array()
            .is_some_and(|all| all.iter().all(Value::is_string))
    };
    let mut types: indexmap::IndexSet<_> = types
        .chain(schemas.iter().any(has_words).then_some("string"))
        .collect();
    types.sort_by_key(|kind| *kind == "null");
    types.into_iter().map(Into::into).collect()
}

impl Parameter {
    /// The parameters of an object's schema, in its order.
    pub(crate) fn all_of(schema: &Value) -> Vec<Self> {
        let parts = alternatives(schema, schema, &["allOf"]);
        let required: std::collections::HashSet<_> = parts
            .iter()
            .flat_map(|part| one_or_many(&part["required"]))
            .filter_map(Value::as_str)
            .collect();
        let properties: indexmap::IndexMap<_, _> = parts
            .iter()
            .filter_map(|part| part["properties"].as_object())
            .flatten()
            .collect();
        properties
            .into_iter()
            .map(|(name, property)| {
                Self::of(schema, name, property, required.contains(name.as_str()))
            })
            .collect()
    }

    fn of(root: &Value, name: &str, schema: &Value, required: bool) -> Self {
        let all = union(root, schema);
        let items: Vec<_> = all
            .iter()
            .filter_map(|schema| schema.get("items"))
            .take(4)
            .flat_map(|items| union(root, items))
            .collect();
        let is_open = |schema: &&Value| {
            one_or_many(&schema["type"])
                .iter()
                .any(|kind| kind.is_string() && kind != "null")
                && ["enum", "const", "oneOf", "anyOf"]
                    .iter()
                    .all(|key| schema.get(key).is_none())
        };
        let choices = all.iter().flat_map(|schema| {
            schema["enum"]
                .as_array()
                .into_iter()
                .flatten()
                .chain(schema.get("const"))
        });
        Self {
            name: name.into(),
            description: all
                .iter()
                .find_map(|schema| schema["description"].as_str().or(schema["title"].as_str()))
                .unwrap_or_default()
                .into(),
            required,
            types: types_of(&all),
            item_types: types_of(&items),
            choices: if all.iter().any(is_open) {
                Vec::new()
            } else {
                choices.cloned().collect()
            },
            default_value: schema.get("default").cloned(),
        }
    }

    /// Its type for a reader, such as `string[]` or `"asc" | "desc"`.
    pub fn type_label(&self) -> String {
        let label = |kind: &String| match (kind.as_str(), &self.item_types[..]) {
            ("array", [item]) => format!("{item}[]"),
            _ => kind.clone(),
        };
        let labels: Vec<_> = if self.choices.is_empty() {
            self.types.iter().map(label).collect()
        } else {
            self.choices.iter().map(Value::to_string).collect()
        };
        if labels.is_empty() {
            "any".into()
        } else {
            labels.join(" | ")
        }
    }

    /// The value that a person means by this text. A list is JSON, or a single item.
    pub fn parse(&self, text: &str) -> Result<Value> {
        let is_meant = |choice: &&Value, same: fn(&str, &str) -> bool| {
            same(
                &choice
                    .as_str()
                    .map_or_else(|| choice.to_string(), Into::into),
                text,
            )
        };
        let exact = self
            .choices
            .iter()
            .find(|choice| is_meant(choice, |a, b| a == b));
        let value = match exact.or_else(|| {
            self.choices
                .iter()
                .find(|choice| is_meant(choice, str::eq_ignore_ascii_case))
        }) {
            Some(choice) => Some(choice.clone()),
            None if !self.choices.is_empty() => None,
            None => typed(text, &self.types).or_else(|| {
                let is_one_item = self.types.iter().any(|kind| kind == "array")
                    && !text.trim_start().starts_with('[');
                typed(text, &self.item_types)
                    .filter(|_| is_one_item)
                    .map(|item| vec![item].into())
            }),
        };
        value.ok_or_else(|| {
            Error::invalid_input(format!(
                "The argument \"{}\" must be {}.",
                self.name,
                self.type_label()
            ))
        })
    }
}

/// Where a string is allowed, text that is not exactly the JSON of another allowed type stays text, as `007` does.
fn typed(text: &str, types: &[String]) -> Option<Value> {
    let allows = |kind: &str| types.is_empty() || types.iter().any(|allowed| allowed == kind);
    let (is_text, word) = (allows("string"), text.trim().to_ascii_lowercase());
    let parsed =
        serde_json::from_str::<Value>(if !is_text && ["true", "false"].contains(&word.as_str()) {
            &word
        } else {
            text
        });
    let fits = |value: &Value| match value {
        Value::Null => types.is_empty() || (allows("null") && !is_text),
        Value::Bool(_) => allows("boolean"),
        Value::Number(number) if is_text && number.to_string() != text => false,
        Value::Number(number) => allows("number") || (allows("integer") && !number.is_f64()),
        Value::String(_) => false,
        Value::Array(_) => allows("array"),
        Value::Object(_) => allows("object"),
    };
    parsed
        .ok()
        .filter(fits)
        .or_else(|| is_text.then(|| text.into()))
}

/// `name(required: type, optional?: type)`.
pub(crate) fn signature(name: &str, parameters: &[Parameter]) -> String {
    let show = |parameter: &Parameter| {
        format!(
            "{}{}: {}",
            parameter.name,
            if parameter.required { "" } else { "?" },
            parameter.type_label()
        )
    };
    format!(
        "{name}({})",
        parameters.iter().map(show).collect::<Vec<_>>().join(", ")
    )
}

/// `arguments` with each `(key, text)` added as the type that the schema asks for. A key that repeats adds to a list.
///
/// Fails on a missing argument, and on a key that the schema does not know, unless it welcomes other keys.
pub fn typed_arguments(
    schema: &Value,
    mut arguments: JsonObject,
    texts: &[(String, String)],
) -> Result<JsonObject> {
    let parameters = Parameter::all_of(schema);
    let find = |key: &str| parameters.iter().find(|parameter| parameter.name == key);
    let names = || parameters.iter().map(|parameter| parameter.name.as_str());
    let usage = || format!("It takes {}.", signature("", &parameters));
    let mut typed_in = JsonObject::new();
    for (key, text) in texts {
        match (
            find(key).map_or_else(
                || Ok(typed(text, &[]).unwrap_or_default()),
                |known| known.parse(text),
            )?,
            typed_in.get_mut(key),
        ) {
            (Value::Array(more), Some(Value::Array(list))) => list.extend(more),
            (more, Some(first))
                if find(key)
                    .is_some_and(|known| known.types.iter().any(|kind| kind == "array")) =>
            {
                *first = [one_or_many(first), one_or_many(&more)].concat().into();
            }
            (_, Some(_)) => {
                return Err(Error::invalid_input(format!(
                    "The argument \"{key}\" is given twice."
                )));
            }
            (value, None) => drop(typed_in.insert(key.clone(), value)),
        }
    }
    let is_closed =
        schema["additionalProperties"] == false && schema.get("patternProperties").is_none();
    let is_open = parameters.is_empty()
        || [
            "additionalProperties",
            "patternProperties",
            "anyOf",
            "oneOf",
        ]
        .iter()
        .any(|key| schema.get(key).is_some());
    // JSON is the way to pass a key that the schema neither lists nor forbids.
    let is_refused = |key: &&String| {
        is_closed
            || (!is_open
                && (typed_in.contains_key(*key)
                    || closest(key, names().filter(|name| !arguments.contains_key(*name)))
                        .is_some()))
    };
    if let Some(key) = typed_in
        .keys()
        .chain(arguments.keys())
        .filter(|key| find(key).is_none())
        .find(is_refused)
    {
        return Err(
            Error::invalid_input(format!("There is no argument \"{key}\".")).with_hint(suggestion(
                key,
                names(),
                &usage(),
            )),
        );
    }
    arguments.extend(typed_in);
    let missing = parameters
        .iter()
        .filter(|parameter| parameter.required && !arguments.contains_key(&parameter.name));
    match missing
        .map(|parameter| format!("\"{}\"", parameter.name))
        .collect::<Vec<_>>()
        .join(", ")
    {
        none if none.is_empty() => Ok(arguments),
        missing => Err(
            Error::invalid_input(format!("A required argument is missing: {missing}."))
                .with_hint(usage()),
        ),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn schema() -> Value {
        json!({"type": "object", "required": ["path"], "$defs": {"N": {"type": "integer"}, "Loop": {"$ref": "#/$defs/Loop"}}, "properties": {
            "path": {"type": "string"}, "count": {"anyOf": [{"$ref": "#/$defs/N"}, {"type": "null"}]}, "deep": {"type": "boolean"},
            "tags": {"type": "array", "items": {"type": "string"}}, "order": {"type": "string", "enum": ["asc", "desc"]},
            "free": {"$ref": "#/$defs/Loop"},
        }})
    }

    fn arguments(line: &str) -> Result<Value> {
        let pairs: Vec<_> = line
            .split(' ')
            .filter_map(|pair| pair.split_once('='))
            .map(|(key, text)| (key.into(), text.into()))
            .collect();
        typed_arguments(&schema(), JsonObject::new(), &pairs).map(Into::into)
    }

    #[test]
    fn values_take_the_type_of_their_schema() {
        assert_eq!(
            arguments(r#"path=007 count=7 deep=TRUE tags=1 tags=["b"] order=Desc free={"a":1}"#)
                .unwrap(),
            json!({"path": "007", "count": 7, "deep": true, "tags": ["1", "b"], "order": "desc", "free": {"a": 1}})
        );
    }

    #[test]
    fn a_union_takes_the_type_that_the_text_spells() {
        let properties = json!({"n": {"anyOf": [{"enum": ["auto"]}, {"type": "integer"}]}, "u": {"type": ["string", "array"]}, "e": {"type": "array", "items": {"enum": ["1"]}}});
        let pairs = [("n", "5"), ("u", "a"), ("u", "b"), ("e", "1")]
            .map(|(key, text)| (key.into(), text.into()));
        let typed = typed_arguments(
            &json!({"properties": properties}),
            JsonObject::new(),
            &pairs,
        )
        .unwrap();
        assert_eq!(
            Value::from(typed),
            json!({"n": 5, "u": ["a", "b"], "e": ["1"]})
        );
    }

    #[test]
    fn mistakes_are_named() {
        for (line, advice) in [
            ("count=1", "missing: \"path\""),
            ("pth=a", "no argument \"pth\". Did you mean \"path\"?"),
            ("path=a count=1.5", "\"count\" must be integer | null"),
            ("path=a order=up", "must be \"asc\" | \"desc\""),
            ("path=a tags=[x", "must be string[]"),
            ("path=a path=b", "given twice"),
        ] {
            let text = arguments(line).unwrap_err().with_advice();
            assert!(text.contains(advice), "{text}");
        }
    }

    #[test]
    fn a_signature_shows_what_is_optional() {
        assert_eq!(
            signature("find", &Parameter::all_of(&schema())),
            r#"find(path: string, count?: integer | null, deep?: boolean, tags?: string[], order?: "asc" | "desc", free?: any)"#
        );
    }
}
