//! The HTTP side of OAuth. Core keeps the policy.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Credentials, HttpEndpoint};
use crate::{Result, Secret};

/// Where a server's tokens come from, in the shape that OpenClaw stores.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Discovery {
    /// The authorization server.
    pub authorization_server_url: String,
    /// The server's metadata (RFC 9728), or null.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub resource_metadata: Value,
    /// The authorization server's metadata (RFC 8414), or null.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub authorization_server_metadata: Value,
    /// The scopes that the server asks for, by its challenge or else its metadata.
    #[serde(skip)]
    pub suggested_scopes: Vec<String>,
}

/// Who asks for tokens, from whom and for what.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OAuthClient<'a> {
    /// The MCP server, whose TLS settings apply.
    pub server: &'a HttpEndpoint,
    /// Its authorization server.
    pub discovery: &'a Discovery,
    /// The `resource` parameter (RFC 8707).
    pub resource: Secret,
    /// The client's id.
    pub id: String,
    /// Its secret, unless it is a public client.
    pub secret: Option<Secret>,
    /// Whether the secret goes in the body rather than in a Basic header.
    pub posts_secret: bool,
}

/// What is exchanged for tokens.
#[derive(Clone, Debug)]
pub enum Grant {
    /// The end of a login.
    Code {
        /// The authorization code.
        code: Secret,
        /// The PKCE verifier.
        verifier: Secret,
        /// The redirect URL that the login began with.
        redirect_url: String,
    },
    /// A refresh token.
    Refresh(Secret),
}

/// An authorization server's verdict. A network fault or a 5xx is no verdict, but an error.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// Its response.
    Granted(Credentials),
    /// Its OAuth error code.
    Refused(String),
}

/// Talks to authorization servers.
#[async_trait]
pub trait OAuthProvider: Send + Sync {
    /// Finds the server's authorization server, starting from a metadata URL that an earlier challenge named.
    async fn discover(
        &self,
        server: &HttpEndpoint,
        resource_metadata_url: Option<&str>,
    ) -> Result<Discovery>;

    /// Registers a client (RFC 7591).
    async fn register(
        &self,
        server: &HttpEndpoint,
        endpoint: &str,
        client_metadata: &Value,
    ) -> Result<Verdict>;

    /// The URL for the browser, with PKCE and a fresh `state`, and its verifier.
    fn authorization_url(
        &self,
        client: &OAuthClient<'_>,
        redirect_url: &str,
        scopes: &[String],
    ) -> Result<(String, Secret)>;

    /// Asks the token endpoint.
    async fn exchange(&self, client: &OAuthClient<'_>, grant: Grant) -> Result<Verdict>;
}
