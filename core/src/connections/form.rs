//! Turns a filled-in form into a tool's arguments, or into the answer to a server's question.

use serde::Deserialize;
use serde_json::Value;

use super::Parameter;
use super::typed_arguments::check_required;
use crate::base::text::excerpt;
use crate::{Error, JsonObject, Result};

/// What a person has entered in a form that has a field for each [`Parameter`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FormValues {
    /// The name and the text of each field that is typed in, even if it is empty.
    pub texts: Vec<(String, String)>,
    /// The values that need no reading: choices, and texts that were marked as strings.
    pub values: JsonObject,
}

impl FormValues {
    /// The values, each with the type of its parameter.
    ///
    /// An empty field is left out if it may be. Otherwise it gives its default, or the empty
    /// string. The text `null` is null wherever that is allowed.
    pub fn to_object(&self, parameters: &[Parameter]) -> Result<JsonObject> {
        let mut object = JsonObject::new();
        for (name, text) in &self.texts {
            if let Some(value) = find(parameters, name)?.read_field(text)? {
                object.insert(name.clone(), value);
            }
        }
        for (name, value) in &self.values {
            find(parameters, name)?.check_choice(value)?;
            object.insert(name.clone(), value.clone());
        }
        check_required(parameters, &object)?;
        Ok(object)
    }
}

fn find<'a>(parameters: &'a [Parameter], name: &str) -> Result<&'a Parameter> {
    let found = parameters.iter().find(|parameter| parameter.name == name);
    found.ok_or_else(|| {
        let message = format!("There is no argument \"{}\".", excerpt(name, 128));
        Error::invalid_input(message).with_hint("The tool may have changed. List the tools again.")
    })
}

impl Parameter {
    fn allows(&self, kind: &str) -> bool {
        self.types.is_empty() || self.types.iter().any(|allowed| allowed == kind)
    }

    /// `None` leaves the parameter out.
    fn read_field(&self, text: &str) -> Result<Option<Value>> {
        if text.is_empty() {
            return Ok(self.value_of_empty_field());
        }
        if text == "null" && self.allows("null") {
            return Ok(Some(Value::Null));
        }
        self.parse(text).map(Some)
    }

    fn value_of_empty_field(&self) -> Option<Value> {
        if !self.required {
            return None;
        }
        if self.default_value.is_some() {
            return self.default_value.clone();
        }
        let takes_any_string = self.choices.is_empty() && self.allows("string");
        takes_any_string.then(|| "".into())
    }

    fn check_choice(&self, value: &Value) -> Result<()> {
        let is_allowed = self.choices.is_empty()
            || self.choices.iter().any(|choice| is_same(choice, value))
            || (value.is_null() && self.allows("null"));
        if is_allowed {
            return Ok(());
        }
        let expected = self.type_label();
        let message = format!("The argument \"{}\" must be {expected}.", self.name);
        Err(Error::invalid_input(message))
    }
}

/// A browser writes the choice `1.0` as `1`.
fn is_same(choice: &Value, value: &Value) -> bool {
    choice == value || (choice.is_f64() && choice.as_f64() == value.as_f64())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::testing::{assert_fails, options, seeded};

    fn read(schema: Value, is_required: bool, form: Value) -> Result<Value> {
        let required = if is_required { vec!["a"] } else { vec![] };
        let schema = json!({"properties": {"a": schema}, "required": required});
        let form: FormValues = options(form);
        form.to_object(&Parameter::all_of(&schema)).map(Value::from)
    }

    fn typed(schema: Value, is_required: bool, text: &str) -> Result<Value> {
        read(schema, is_required, json!({"texts": [["a", text]]}))
    }

    #[test]
    fn an_empty_field_is_left_out_only_if_it_may_be() {
        let string = json!({"type": "string"});
        assert_eq!(typed(string.clone(), false, "").unwrap(), json!({}));
        assert_eq!(typed(string, true, "").unwrap(), json!({"a": ""}));
        let with_default = json!({"type": "integer", "default": 3});
        assert_eq!(typed(with_default, true, "").unwrap(), json!({"a": 3}));
        assert_fails(typed(json!({"type": "integer"}), true, ""), "missing");
        assert_fails(typed(json!({"enum": ["x"]}), true, ""), "missing");
    }

    #[test]
    fn null_is_null_where_it_is_allowed_unless_it_is_marked_as_a_string() {
        let nullable = json!({"type": ["string", "null"]});
        let null = typed(nullable.clone(), false, "null");
        assert_eq!(null.unwrap(), json!({"a": null}));
        let marked = read(nullable, false, json!({"values": {"a": "null"}}));
        assert_eq!(marked.unwrap(), json!({"a": "null"}));
        let string = typed(json!({"type": "string"}), false, "null");
        assert_eq!(string.unwrap(), json!({"a": "null"}));
    }

    #[test]
    fn a_number_is_exact_or_refused() {
        let exact = typed(json!({"type": "integer"}), true, "12345678901234567891");
        assert_eq!(exact.unwrap().to_string(), r#"{"a":12345678901234567891}"#);
        let huge = "123456789012345678901234567890";
        assert_fails(typed(json!({"type": "number"}), true, huge), "rounded");
        let nested = format!(r#"{{"b": [{huge}]}}"#);
        assert_fails(typed(json!({"type": "object"}), true, &nested), "rounded");
        let strings = json!({"type": "array", "items": {"type": "string"}});
        assert_eq!(typed(strings, true, huge).unwrap(), json!({"a": [huge]}));
    }

    #[test]
    fn a_form_that_no_longer_fits_its_tool_is_refused() {
        let chosen = json!({"values": {"a": 1}});
        read(json!({"enum": [1.0]}), true, chosen.clone()).unwrap();
        assert_fails(read(json!({"enum": ["1"]}), true, chosen), "must be \"1\"");
        let unknown = json!({"texts": [["b", "x"]]});
        assert_fails(read(json!({}), false, unknown), "no argument \"b\"");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_string_arrives_as_it_was_typed(text in "(null|true|[0-9\\[\\]\" \n\té]){0,24}") {
            let value = typed(json!({"type": "string"}), true, &text).unwrap();
            prop_assert_eq!(value, json!({"a": text}));
        }
    }
}
