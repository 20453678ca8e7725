//! Reads the fields of a foreign entry, in any letter case and with or without underscores.

use std::str::FromStr;

use serde_json::Value;

use super::Skippable;
use super::placeholders::{Translator, reference};
use crate::base::json::JsonObject;

pub(super) fn is_same_key(a: &str, b: &str) -> bool {
    let folded = |key: &str| key.to_ascii_lowercase().replace('_', "");
    folded(a) == folded(b)
}

/// A field of an object, or null. The exact key wins over another spelling.
pub(super) fn field<'a>(object: &'a Value, key: &str) -> &'a Value {
    if let Some(exact) = object.get(key) {
        return exact;
    }
    let mut fields = object.as_object().into_iter().flatten();
    match fields.find(|(name, _)| is_same_key(name, key)) {
        Some((_, value)) => value,
        None => &Value::Null,
    }
}

/// Takes the fields out of an entry, so that those left at the end can be reported.
///
/// A method that takes several `keys` reads the first one that is set, and errors name `keys[0]`.
pub(super) struct Reader<'a> {
    pub unread: JsonObject,
    pub translator: Translator<'a>,
    /// What did not carry over.
    pub notes: Vec<String>,
}

impl Reader<'_> {
    pub(super) fn take(&mut self, keys: &[&str]) -> Option<Value> {
        let (key, _) = keys.iter().find_map(|wanted| {
            let mut fields = self.unread.iter();
            fields.find(|(key, value)| is_same_key(key, wanted) && !value.is_null())
        })?;
        let key = key.clone();
        self.unread.shift_remove(&key)
    }

    /// A number or a flag, with or without quotes.
    fn scalar<T: FromStr>(&mut self, key: &str, expected: &str) -> Skippable<Option<T>> {
        let text = match self.take(&[key]) {
            None => return Ok(None),
            Some(Value::String(text)) => text.trim().to_lowercase(),
            Some(other) => other.to_string(),
        };
        match text.parse() {
            Ok(value) => Ok(Some(value)),
            Err(_) => Err(format!("Its {key} is not {expected}.")),
        }
    }

    pub(super) fn flag(&mut self, key: &str) -> Skippable<Option<bool>> {
        self.scalar(key, "true or false")
    }

    pub(super) fn number(&mut self, key: &str) -> Skippable<Option<f64>> {
        self.scalar(key, "a number")
    }

    /// The reference to a variable that the client passes only if it is set. We would demand it.
    pub(super) fn reference_if_set(&mut self, name: &str) -> Skippable<Option<String>> {
        if !self.translator.variables.is_set(name) {
            self.notes.push(format!(
                "{name} is not set, so it was left out, as the client leaves it out."
            ));
            return Ok(None);
        }
        reference(name).map(Some)
    }

    /// The value as text, with its placeholders translated. An error calls it `subject`.
    pub(super) fn text_of(&mut self, subject: &str, value: &Value) -> Skippable<String> {
        match value {
            Value::String(text) => self.translator.translate(text, &mut self.notes),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => Err(format!("Its {subject} is not text.")),
        }
    }

    pub(super) fn text(&mut self, keys: &[&str]) -> Skippable<Option<String>> {
        match self.take(keys) {
            Some(value) => self.text_of(keys[0], &value).map(Some),
            None => Ok(None),
        }
    }

    pub(super) fn list(&mut self, keys: &[&str]) -> Skippable<Option<Vec<Value>>> {
        match self.take(keys) {
            Some(Value::Array(items)) => Ok(Some(items)),
            Some(_) => Err(format!("Its {} is not a list.", keys[0])),
            None => Ok(None),
        }
    }

    /// An object of texts, such as `env`. Its nulls are left out.
    pub(super) fn pairs(&mut self, keys: &[&str]) -> Skippable<JsonObject> {
        let authored = match self.take(keys) {
            Some(Value::Object(authored)) => authored,
            Some(_) => return Err(format!("Its {} is not an object.", keys[0])),
            None => JsonObject::new(),
        };
        let mut pairs = JsonObject::new();
        for (name, value) in authored {
            if !value.is_null() {
                let text = self.text_of(&format!("{}.{name}", keys[0]), &value)?;
                pairs.insert(name, text.into());
            }
        }
        Ok(pairs)
    }
}
