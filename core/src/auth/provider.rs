//! What discovery found out about a server's provider, as it is stored and as core reads it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::lenient;
use crate::JsonObject;
use crate::ports::Discovery;

/// The `discoveryState` of a record. Both metadata documents are kept as they came.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DiscoveryState {
    #[serde(deserialize_with = "lenient::required_text")]
    pub authorization_server_url: String,
    #[serde(default, deserialize_with = "lenient::or_default")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_metadata_url: Option<String>,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub resource_metadata: Value,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub authorization_server_metadata: Value,
    #[serde(flatten)]
    pub other: JsonObject,
}

impl DiscoveryState {
    pub(super) fn new(discovery: &Discovery) -> Self {
        Self {
            authorization_server_url: discovery.authorization_server_url.clone(),
            resource_metadata_url: None,
            resource_metadata: discovery.resource_metadata.clone(),
            authorization_server_metadata: discovery.authorization_server_metadata.clone(),
            other: JsonObject::new(),
        }
    }

    /// `None` if the provider's metadata is not stored, and has to be fetched again.
    pub(super) fn to_discovery(&self) -> Option<Discovery> {
        if self.authorization_server_metadata.is_null() {
            return None;
        }
        Some(Discovery {
            authorization_server_url: self.authorization_server_url.clone(),
            resource_metadata: self.resource_metadata.clone(),
            authorization_server_metadata: self.authorization_server_metadata.clone(),
            suggested_scopes: Vec::new(),
        })
    }
}

/// The fields of an authorization server's metadata (RFC 8414) that decide something here.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ProviderMetadata {
    #[serde(deserialize_with = "lenient::or_default")]
    pub issuer: Option<String>,
    #[serde(deserialize_with = "lenient::or_default")]
    pub registration_endpoint: Option<String>,
    #[serde(deserialize_with = "lenient::or_default")]
    pub token_endpoint_auth_methods_supported: Vec<String>,
    #[serde(deserialize_with = "lenient::or_default")]
    pub client_id_metadata_document_supported: bool,
    #[serde(deserialize_with = "lenient::or_default")]
    pub authorization_response_iss_parameter_supported: bool,
}

impl ProviderMetadata {
    /// Without metadata, every field has its default.
    pub(super) fn of(discovery: &Discovery) -> Self {
        Self::deserialize(&discovery.authorization_server_metadata).unwrap_or_default()
    }
}

/// The resource identifier in an MCP server's metadata (RFC 9728).
pub(super) fn resource_in(resource_metadata: &Value) -> Option<&str> {
    resource_metadata.get("resource")?.as_str()
}

/// Whether two URLs name one issuer. Providers are careless about a trailing slash.
pub(super) fn is_same_issuer(first: &str, second: &str) -> bool {
    first.trim_end_matches('/') == second.trim_end_matches('/')
}
