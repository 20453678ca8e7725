//! JSON that passes through without being taken apart.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

/// Any JSON value, kept as the text that it arrived as, so that no field, order or digit is lost.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RawJson(#[cfg_attr(feature = "typescript", ts(as = "Value"))] Box<RawValue>);

impl RawJson {
    /// The value as JSON, or `null` if JSON cannot express it.
    pub fn of<T: Serialize>(value: &T) -> Self {
        Self(to_raw_value(value).unwrap_or_default())
    }

    /// Its text.
    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    /// It as a `T`, if it has that shape.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Option<T> {
        serde_json::from_str(self.as_str()).ok()
    }

    /// It as a tree, or `null` if it nests deeper than 128 levels.
    pub fn to_value(&self) -> Value {
        self.parse().unwrap_or_default()
    }
}

impl PartialEq for RawJson {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for RawJson {}

impl fmt::Debug for RawJson {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl From<Value> for RawJson {
    fn from(value: Value) -> Self {
        Self::of(&value)
    }
}

/// A JSON object whose fields can be read and replaced one by one, while the others stay raw and in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RawObject(IndexMap<String, RawJson>);

impl RawObject {
    /// The value's fields. Anything but an object has none.
    pub fn of(value: &impl Serialize) -> Self {
        RawJson::of(value).parse().unwrap_or_default()
    }

    /// A field, if it is there and has the shape of a `T`.
    pub fn get<'a, T: Deserialize<'a>>(&'a self, key: &str) -> Option<T> {
        self.0.get(key)?.parse()
    }

    /// Whether the field is there.
    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// Sets a field, in its old place if it had one.
    pub fn set(&mut self, key: &str, value: &impl Serialize) {
        self.0.insert(key.into(), RawJson::of(value));
    }

    /// Like [`Self::set`], for a chain of calls.
    #[must_use]
    pub fn with(mut self, key: &str, value: &impl Serialize) -> Self {
        self.set(key, value);
        self
    }

    /// Takes a field out.
    pub fn remove(&mut self, key: &str) -> Option<RawJson> {
        self.0.shift_remove(key)
    }

    /// Changes the `_meta` object, which is left out if it ends up empty.
    pub fn edit_meta<T>(&mut self, edit: impl FnOnce(&mut Self) -> T) -> T {
        let mut meta: Self = self.get("_meta").unwrap_or_default();
        let outcome = edit(&mut meta);
        if meta.0.is_empty() {
            drop(self.remove("_meta"))
        } else {
            self.set("_meta", &meta)
        }
        outcome
    }
}

/// A string field that is not blank, trimmed.
pub(crate) fn text_of(value: &Value) -> Option<&str> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn untouched_fields_keep_every_digit() {
        let text = r#"{"z":1.10,"name":"a","big":123456789012345678901234567890}"#;
        let object: RawObject = serde_json::from_str(text).unwrap();
        assert_eq!(RawJson::of(&object.with("name", &"b")).as_str(), text.replace("\"a\"", "\"b\""));
    }
}
