//! Readers for the untidy JSON that real providers send, for `#[serde(deserialize_with)]`.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Number, Value};

use crate::ports::Credentials;
use crate::{Error, ErrorKind, Result};

/// Reads a provider's response to a registration or a token request.
pub(super) fn response<T: DeserializeOwned>(response: Credentials) -> Result<T> {
    let Credentials(mut fields) = response;
    // Newer releases of OpenClaw's SDK keep their own note of the issuer under this name.
    fields.retain(|name, value| name != "issuer" && !value.is_null());
    // The parser's own message could quote a token.
    serde_json::from_value(fields.into()).map_err(|_| {
        let message = "Its OAuth provider sent a response that cannot be used.";
        Error::new(ErrorKind::Protocol, message)
    })
}

/// Reads a string that must not be empty.
pub(super) fn required_text<'de, D>(deserializer: D) -> Result<String, D::Error>
where
    D: Deserializer<'de>,
{
    text(deserializer)?.ok_or_else(|| serde::de::Error::custom("expected text"))
}

/// Reads a field of the wrong type as an absent one, so that it cannot spoil a whole login.
pub(super) fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned + Default,
{
    let value = Value::deserialize(deserializer)?;
    Ok(serde_json::from_value(value).unwrap_or_default())
}

/// Reads a finite number, also from a string. Anything else counts as absent.
pub(super) fn number<'de, D>(deserializer: D) -> Result<Option<Number>, D::Error>
where
    D: Deserializer<'de>,
{
    Ok(match Value::deserialize(deserializer)? {
        Value::Number(number) => Some(number),
        Value::String(text) => text.trim().parse().ok(),
        _ => None,
    })
}

/// Reads a string that is not empty. Anything else counts as absent.
pub(super) fn text<'de, D>(deserializer: D) -> Result<Option<String>, D::Error>
where
    D: Deserializer<'de>,
{
    let text: Option<String> = or_default(deserializer)?;
    Ok(text.filter(|text| !text.is_empty()))
}
