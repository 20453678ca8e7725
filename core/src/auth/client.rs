//! An OAuth client as it is stored, and how it authenticates to its provider.

use serde::{Deserialize, Serialize};
use serde_json::Number;

use super::lenient;
use super::provider::ProviderMetadata;
use crate::JsonObject;

/// A registration response (RFC 7591), or an id and a secret that the user gave.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct ClientInformation {
    #[serde(deserialize_with = "lenient::required_text")]
    pub client_id: String,
    #[serde(default, deserialize_with = "lenient::text")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_secret: Option<String>,
    #[serde(default, deserialize_with = "lenient::number")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_id_issued_at: Option<Number>,
    /// In seconds since 1970. Zero means that the secret never expires.
    #[serde(default, deserialize_with = "lenient::number")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_secret_expires_at: Option<Number>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redirect_uris: Option<Vec<String>>,
    #[serde(default, deserialize_with = "lenient::text")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_endpoint_auth_method: Option<String>,
    #[serde(flatten)]
    pub other: JsonObject,
}

/// How a client authenticates at the token endpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AuthMethod {
    /// The client sends its id and no secret.
    None,
    /// The id and the secret go in the `Authorization` header.
    Basic,
    /// The id and the secret go in the body.
    Post,
}

impl AuthMethod {
    /// The method's name in metadata and registrations.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Basic => "client_secret_basic",
            Self::Post => "client_secret_post",
        }
    }

    fn named(name: &str) -> Option<Self> {
        [Self::None, Self::Basic, Self::Post]
            .into_iter()
            .find(|method| method.name() == name)
    }

    /// A provider that lists no methods may take any.
    pub(super) fn is_offered_by(self, provider: &ProviderMetadata) -> bool {
        let offered = &provider.token_endpoint_auth_methods_supported;
        offered.is_empty() || offered.iter().any(|name| name == self.name())
    }

    /// The best method that the provider offers for a client with a secret.
    pub(super) fn for_secret(provider: &ProviderMetadata) -> Self {
        [Self::Basic, Self::Post, Self::None]
            .into_iter()
            .find(|method| method.is_offered_by(provider))
            .unwrap_or(Self::Post)
    }
}

/// The method that a client uses, and the one to try if the provider refuses the client.
pub(super) struct AuthMethods {
    pub first: AuthMethod,
    pub fallback: Option<AuthMethod>,
}

impl ClientInformation {
    /// A client that the user gave, or that a metadata document describes.
    pub(super) fn given(id: &str, secret: Option<&str>) -> Self {
        Self {
            client_id: id.into(),
            client_secret: secret.filter(|secret| !secret.is_empty()).map(Into::into),
            ..Self::default()
        }
    }

    /// Whether a registration made this client, so that another can replace it.
    pub(super) fn is_registered(&self) -> bool {
        self.redirect_uris.is_some()
            || self.client_id_issued_at.is_some()
            || self.client_secret_expires_at.is_some()
    }

    pub(super) fn has_expired(&self, now_ms: u64) -> bool {
        let expiry = self.client_secret_expires_at.as_ref();
        match expiry.and_then(Number::as_f64) {
            Some(seconds) => seconds > 0.0 && seconds * 1000.0 <= now_ms as f64,
            None => false,
        }
    }

    /// A client that lists no redirect URLs may use any.
    pub(super) fn allows_redirect_to(&self, url: &str) -> bool {
        match &self.redirect_uris {
            Some(registered) => registered.iter().any(|known| known == url),
            None => true,
        }
    }

    pub(super) fn auth_methods(&self, provider: &ProviderMetadata) -> AuthMethods {
        let offered = match self.client_secret {
            Some(_) => AuthMethod::for_secret(provider),
            None => AuthMethod::None,
        };
        let registered = self.token_endpoint_auth_method.as_deref();
        let first = match registered.and_then(AuthMethod::named) {
            Some(method) if self.client_secret.is_some() => method,
            _ => offered,
        };
        // Some providers echo the method that they were asked for, and then insist on their own.
        let is_doubtful = first == AuthMethod::None || !first.is_offered_by(provider);
        let has_fallback = is_doubtful && first != offered;
        AuthMethods {
            first,
            fallback: has_fallback.then_some(offered),
        }
    }
}
