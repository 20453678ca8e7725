//! JSON that passes through without being taken apart.

use std::borrow::Cow;
use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

/// A JSON object that keeps the order of its keys.
pub type JsonObject = serde_json::Map<String, serde_json::Value>;

/// How deep [`RawJson::to_value`] looks for the parts that it can keep.
const SALVAGED_LEVELS: usize = 6;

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

    /// The JSON text.
    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    /// The value as a `T`, if it has that shape.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Option<T> {
        serde_json::from_str(self.as_str()).ok()
    }

    /// The value as a tree.
    /// A part that no tree can hold, for its depth or the size of a number, is `null`.
    pub fn to_value(&self) -> Value {
        salvage(&self.0, SALVAGED_LEVELS)
    }
}

fn salvage(raw: &RawValue, levels: usize) -> Value {
    let text = raw.get();
    if let Ok(whole) = serde_json::from_str(text) {
        return whole;
    }
    if levels == 0 {
        return Value::Null;
    }
    if let Ok(fields) = serde_json::from_str::<IndexMap<String, &RawValue>>(text) {
        return fields
            .into_iter()
            .map(|(key, field)| (key, salvage(field, levels - 1)))
            .collect();
    }
    match serde_json::from_str::<Vec<&RawValue>>(text) {
        Ok(items) => items
            .into_iter()
            .map(|item| salvage(item, levels - 1))
            .collect(),
        Err(_) => Value::Null,
    }
}

/// JSON text with U+FFFD for each escape of half a character, which JavaScript writes when it cuts
/// an emoji.
pub fn well_formed(json: &str) -> Cow<'_, str> {
    /// The length of an escape such as `\ud83d`.
    const ESCAPE_LENGTH: usize = 6;
    let escaped_unit_at = |at: usize| {
        let digits = json.get(at..at + ESCAPE_LENGTH)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut mended = Cow::Borrowed(json);
    let mut scanned = 0;
    while let Some(rest) = json.as_bytes().get(scanned..)
        && let Some(distance) = memchr::memchr(b'\\', rest)
    {
        let backslash = scanned + distance;
        let next_escape = backslash + ESCAPE_LENGTH;
        // The character after a backslash starts no escape, even if it is another backslash.
        scanned = backslash + 2;
        match (escaped_unit_at(backslash), escaped_unit_at(next_escape)) {
            // Both halves are there.
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => scanned = next_escape + ESCAPE_LENGTH,
            (Some(0xd800..0xe000), _) => mended
                .to_mut()
                .replace_range(backslash..next_escape, "\\ufffd"),
            _ => {}
        }
    }
    mended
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

/// A JSON object whose fields can be read and replaced one by one, while the others stay raw and in
/// order.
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
            self.remove("_meta");
        } else {
            self.set("_meta", &meta);
        }
        outcome
    }
}

/// A string field that is not blank, trimmed.
pub(crate) fn text_of(value: &Value) -> Option<&str> {
    value
        .as_str()
        .map(str::trim)
        .filter(|text| !text.is_empty())
}

/// The items of a list, or else the value alone.
pub(crate) fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        single => std::slice::from_ref(single),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_character_or_one_odd_part_costs_nothing_else() {
        let text = r#"["\ud83d\ud83d\ude00\uDE00 \\ud83d é\"#;
        assert_eq!(
            well_formed(text),
            r#"["\ufffd\ud83d\ude00\ufffd \\ud83d é\"#
        );
        let odd = format!(
            r#"{{"deep":{}{},"huge":[1e999,1],"isError":true}}"#,
            "[".repeat(200),
            "]".repeat(200)
        );
        let read = serde_json::from_str::<RawJson>(&odd).unwrap().to_value();
        assert_eq!(read["isError"], true);
        assert_eq!(read["huge"][1], 1);
        assert!(read["deep"].is_array());
    }

    #[test]
    fn untouched_fields_keep_every_digit() {
        let text = r#"{"z":1.10,"name":"a","big":123456789012345678901234567890}"#;
        let object: RawObject = serde_json::from_str(text).unwrap();
        assert_eq!(
            RawJson::of(&object.with("name", &"b")).as_str(),
            text.replace("\"a\"", "\"b\"")
        );
    }
}
