//! Turns the `key=value` texts that a person types into a tool's arguments.

use serde_json::Value;

use super::{Parameter, signature};
use crate::base::json::one_or_many;
use crate::base::text::{closest, suggestion};
use crate::config::json5_text;
use crate::{Error, JsonObject, Result};

impl Parameter {
    /// The value that a person means by this text. A list is JSON, or a single item.
    pub fn parse(&self, text: &str) -> Result<Value> {
        let value = if self.choices.is_empty() {
            parse_as(text, &self.types).or_else(|| self.parse_single_item(text))
        } else {
            self.parse_choice(text)
        };
        let value = value.ok_or_else(|| {
            let expected = self.type_label();
            Error::invalid_input(format!(
                "The argument \"{}\" must be {expected}.",
                self.name
            ))
        })?;
        unless_rounded(&self.name, text, value)
    }

    /// An exact match wins over one in another letter case.
    fn parse_choice(&self, text: &str) -> Option<Value> {
        let spellings: Vec<String> = self.choices.iter().map(spelling).collect();
        let exact = spellings.iter().position(|choice| choice == text);
        let in_any_case = spellings
            .iter()
            .position(|choice| choice.eq_ignore_ascii_case(text));
        let index = exact.or(in_any_case)?;
        Some(self.choices[index].clone())
    }

    fn parse_single_item(&self, text: &str) -> Option<Value> {
        if !self.takes_list() || text.trim_start().starts_with('[') {
            return None;
        }
        let item = parse_as(text, &self.item_types)?;
        Some(Value::Array(vec![item]))
    }

    fn takes_list(&self) -> bool {
        self.types.iter().any(|kind| kind == "array")
    }
}

/// How a person types the value.
fn spelling(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The text as a value of one of the JSON types, or of any type if there are none.
///
/// Where a string is allowed, text that is not exactly the JSON of another allowed type stays a
/// string, as `007` does.
fn parse_as(text: &str, types: &[String]) -> Option<Value> {
    let allows = |kind: &str| types.is_empty() || types.iter().any(|allowed| allowed == kind);
    let allows_string = allows("string");
    let lower_case = text.trim().to_ascii_lowercase();
    let json = match lower_case.as_str() {
        "true" | "false" if !allows_string => lower_case.as_str(),
        _ => text,
    };
    let fits = |value: &Value| match value {
        Value::Null => types.is_empty() || (allows("null") && !allows_string),
        Value::Bool(_) => allows("boolean"),
        Value::Number(number) if allows_string && number.to_string() != text => false,
        Value::Number(number) => allows("number") || (allows("integer") && !number.is_f64()),
        Value::String(_) => false,
        Value::Array(_) => allows("array"),
        Value::Object(_) => allows("object"),
    };
    match serde_json::from_str(json) {
        Ok(value) if fits(&value) => Some(value),
        _ if allows_string => Some(text.into()),
        _ => None,
    }
}

/// The value that was read from the text, unless it has lost digits of an integer.
fn unless_rounded(name: &str, text: &str, value: Value) -> Result<Value> {
    let is_json = !value.is_string() && value != Value::Array(vec![text.into()]);
    if is_json && json5_text::has_huge_integer(text) {
        let message = format!(
            "The argument \"{name}\" has an integer of more than 64 bits, which would be rounded."
        );
        return Err(Error::invalid_input(message));
    }
    Ok(value)
}

/// What a schema says about keys that it does not list.
#[derive(Clone, Copy)]
enum OtherKeys {
    Forbidden,
    Allowed,
    Unspecified,
}

impl OtherKeys {
    fn of(schema: &Value, parameters: &[Parameter]) -> Self {
        let has = |keyword: &str| schema.get(keyword).is_some();
        let allowing = [
            "additionalProperties",
            "patternProperties",
            "anyOf",
            "oneOf",
        ];
        if schema["additionalProperties"] == false && !has("patternProperties") {
            Self::Forbidden
        } else if parameters.is_empty() || allowing.into_iter().any(has) {
            Self::Allowed
        } else {
            Self::Unspecified
        }
    }
}

/// `arguments` with each `(key, text)` added as the type that the schema asks for. A key that
/// repeats adds to a list.
///
/// Fails on a missing argument, and on a key that the schema does not know, unless it allows
/// other keys.
pub fn typed_arguments(
    schema: &Value,
    mut arguments: JsonObject,
    texts: &[(String, String)],
) -> Result<JsonObject> {
    let parameters = Parameter::all_of(schema);
    let from_texts = parse_texts(&parameters, texts)?;
    let other_keys = OtherKeys::of(schema, &parameters);
    check_keys(&parameters, other_keys, &from_texts, &arguments)?;
    arguments.extend(from_texts);
    check_required(&parameters, &arguments)?;
    Ok(arguments)
}

fn parse_texts(parameters: &[Parameter], texts: &[(String, String)]) -> Result<JsonObject> {
    let mut values = JsonObject::new();
    for (key, text) in texts {
        let parameter = parameters.iter().find(|parameter| parameter.name == *key);
        let value = match parameter {
            Some(parameter) => parameter.parse(text)?,
            None => {
                let value = parse_as(text, &[]).unwrap_or_else(|| text.as_str().into());
                unless_rounded(key, text, value)?
            }
        };
        let Some(earlier) = values.get_mut(key) else {
            values.insert(key.clone(), value);
            continue;
        };
        let are_lists = earlier.is_array() && value.is_array();
        if !are_lists && !parameter.is_some_and(Parameter::takes_list) {
            let message = format!("The argument \"{key}\" is given twice.");
            return Err(Error::invalid_input(message));
        }
        let mut list = match earlier.take() {
            Value::Array(list) => list,
            item => vec![item],
        };
        list.extend_from_slice(one_or_many(&value));
        *earlier = Value::Array(list);
    }
    Ok(values)
}

/// Fails on the first key that is probably a mistake.
fn check_keys(
    parameters: &[Parameter],
    other_keys: OtherKeys,
    from_texts: &JsonObject,
    from_json: &JsonObject,
) -> Result<()> {
    let names = || parameters.iter().map(|parameter| parameter.name.as_str());
    for key in from_texts.keys().chain(from_json.keys()) {
        if names().any(|name| name == key) {
            continue;
        }
        let is_refused = match other_keys {
            OtherKeys::Forbidden => true,
            OtherKeys::Allowed => false,
            // JSON is the way to pass such a key, unless it looks like a misspelled one.
            OtherKeys::Unspecified => {
                let not_given = names().filter(|name| !from_json.contains_key(*name));
                from_texts.contains_key(key) || closest(key, not_given).is_some()
            }
        };
        if is_refused {
            let message = format!("There is no argument \"{key}\".");
            let hint = suggestion(key, names(), &usage(parameters));
            return Err(Error::invalid_input(message).with_hint(hint));
        }
    }
    Ok(())
}

pub(super) fn check_required(parameters: &[Parameter], arguments: &JsonObject) -> Result<()> {
    let missing: Vec<String> = parameters
        .iter()
        .filter(|parameter| parameter.required && !arguments.contains_key(&parameter.name))
        .map(|parameter| format!("\"{}\"", parameter.name))
        .collect();
    if missing.is_empty() {
        return Ok(());
    }
    let message = format!("A required argument is missing: {}.", missing.join(", "));
    Err(Error::invalid_input(message).with_hint(usage(parameters)))
}

fn usage(parameters: &[Parameter]) -> String {
    format!("It takes {}.", signature("", parameters))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::connections::parameters::tests::sample_schema;
    use crate::testing::assert_fails;

    fn parse_line(schema: &Value, line: &str) -> Result<Value> {
        let pairs: Vec<_> = line
            .split(' ')
            .filter_map(|pair| pair.split_once('='))
            .map(|(key, text)| (key.into(), text.into()))
            .collect();
        typed_arguments(schema, JsonObject::new(), &pairs).map(Value::from)
    }

    #[test]
    fn values_take_the_type_of_their_schema() {
        let line = r#"path=007 count=7 deep=TRUE tags=1 tags=["b"] order=Desc free={"a":1}"#;
        let expected = json!({
            "path": "007",
            "count": 7,
            "deep": true,
            "tags": ["1", "b"],
            "order": "desc",
            "free": {"a": 1},
        });
        assert_eq!(parse_line(&sample_schema(), line).unwrap(), expected);
    }

    #[test]
    fn a_union_takes_the_type_that_the_text_spells() {
        let schema = json!({"properties": {
            "n": {"anyOf": [{"enum": ["auto"]}, {"type": "integer"}]},
            "u": {"type": ["string", "array"]},
            "e": {"type": "array", "items": {"enum": ["1"]}},
        }});
        assert_eq!(
            parse_line(&schema, "n=5 u=a u=b e=1").unwrap(),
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
            assert_fails(parse_line(&sample_schema(), line), advice);
        }
    }

    #[test]
    fn an_integer_is_never_rounded() {
        let huge = "123456789012345678901234567890";
        let schema = json!({
            "properties": {"number": {"type": "number"}, "text": {"type": "string"}},
            "additionalProperties": true,
        });
        for line in [format!("number={huge}"), format!("other=[{huge}]")] {
            assert_fails(parse_line(&schema, &line), "more than 64 bits");
        }
        let as_text = parse_line(&schema, &format!("text={huge}")).unwrap();
        assert_eq!(as_text["text"], huge);
    }
}
