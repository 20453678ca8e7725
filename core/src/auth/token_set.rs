//! A token response as it is stored.

use serde::{Deserialize, Serialize};
use serde_json::Number;

use super::lenient;
use crate::JsonObject;

/// About 3,000 years. A longer lifetime would give a date that JavaScript cannot show.
const LONGEST_LIFETIME_SECONDS: f64 = 1e11;

/// The `tokens` of a record. Its standard fields have the types that OpenClaw insists on.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct TokenSet {
    #[serde(deserialize_with = "lenient::required_text")]
    pub access_token: String,
    #[serde(default, deserialize_with = "lenient::text")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_type: Option<String>,
    #[serde(default, deserialize_with = "lenient::number")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_in: Option<Number>,
    #[serde(default, deserialize_with = "lenient::text")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refresh_token: Option<String>,
    #[serde(default, deserialize_with = "lenient::text")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    #[serde(default, deserialize_with = "lenient::text")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id_token: Option<String>,
    /// How we asked for these tokens.
    ///
    /// OpenClaw replaces the whole set when it gets tokens, so this never describes its request.
    #[serde(rename = "openclawMcp")]
    #[serde(default, deserialize_with = "lenient::or_default")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<TokenRequest>,
    #[serde(flatten)]
    pub other: JsonObject,
}

/// What a refresh has to repeat of the request that got the tokens, and to keep of their login.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct TokenRequest {
    /// The `resource` parameter, or `None` if the request had none.
    pub resource: Option<String>,
    /// The digest that the login had before we refreshed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub login: Option<String>,
}

impl TokenRequest {
    pub(super) fn for_resource(resource: Option<String>) -> Self {
        Self {
            resource,
            login: None,
        }
    }
}

impl TokenSet {
    /// Whether `expires_in` is zero or less, which providers write for a token that lasts.
    pub(super) fn never_expires(&self) -> bool {
        self.lifetime_seconds().is_some_and(|time| time <= 0.0)
    }

    /// How long the access token lives, if the provider said.
    pub(super) fn lifetime_ms(&self) -> Option<u64> {
        if self.never_expires() {
            return None;
        }
        let seconds = self.lifetime_seconds()?.min(LONGEST_LIFETIME_SECONDS);
        Some((seconds * 1000.0) as u64)
    }

    fn lifetime_seconds(&self) -> Option<f64> {
        self.expires_in.as_ref()?.as_f64()
    }
}
