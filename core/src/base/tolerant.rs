//! Readers for `#[serde(deserialize_with)]`, so that one field of an odd type does not cost a whole
//! struct.
//!
//! They borrow from JSON text, so they work with `RawJson::parse` and not with
//! `serde_json::from_value`.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// The field, or its default if it has another type.
pub(crate) fn or_default<'de, D, T>(field: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned + Default,
{
    let raw = <&RawValue>::deserialize(field)?;
    Ok(serde_json::from_str(raw.get()).unwrap_or_default())
}

/// The field as trimmed text, or `None` if it is blank or no string.
pub(crate) fn text<'de, D: Deserializer<'de>>(field: D) -> Result<Option<String>, D::Error> {
    let Some(text) = or_default::<D, Option<String>>(field)? else {
        return Ok(None);
    };
    Ok(match text.trim() {
        "" => None,
        trimmed if trimmed.len() == text.len() => Some(text),
        trimmed => Some(trimmed.into()),
    })
}

/// The items of a list that have the right type. Anything but a list has none.
pub(crate) fn items<'de, D, T>(field: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned,
{
    let raw = <&RawValue>::deserialize(field)?;
    let items: Vec<&RawValue> = serde_json::from_str(raw.get()).unwrap_or_default();
    Ok(items
        .into_iter()
        .filter_map(|item| serde_json::from_str(item.get()).ok())
        .collect())
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    #[derive(Debug, Default, PartialEq, Deserialize)]
    #[serde(default)]
    struct Sample {
        #[serde(deserialize_with = "super::or_default")]
        count: Option<u64>,
        #[serde(deserialize_with = "super::text")]
        name: Option<String>,
        #[serde(deserialize_with = "super::items")]
        tags: Vec<String>,
    }

    #[test]
    fn an_odd_field_costs_no_other() {
        let text = r#"{"count": 1e999, "name": " a ", "tags": ["x", 1, "y"]}"#;
        let expected = Sample {
            count: None,
            name: Some("a".into()),
            tags: vec!["x".into(), "y".into()],
        };
        assert_eq!(serde_json::from_str::<Sample>(text).unwrap(), expected);

        let text = r#"{"count": "1", "name": " ", "tags": {}}"#;
        let read: Sample = serde_json::from_str(text).unwrap();
        assert_eq!(read, Sample::default());
    }
}
