//! The HTTP side of OAuth. Core keeps the policy.

use std::fmt;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Credentials, HttpEndpoint};
use crate::{Result, Secret};

/// Where a server's tokens come from, in the shape that OpenClaw stores.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Discovery {
    /// The authorization server, spelled as the MCP server names it.
    pub authorization_server_url: String,
    /// The MCP server's metadata (RFC 9728), or null if it publishes none.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub resource_metadata: Value,
    /// The authorization server's metadata (RFC 8414), or null.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub authorization_server_metadata: Value,
    /// The scopes that the MCP server asks for in its challenge, or else in its metadata.
    #[serde(skip)]
    pub suggested_scopes: Vec<String>,
}

/// The client that asks for tokens, the server that it asks, and the resource that they are for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OAuthClient<'a> {
    /// The MCP server. Its headers and TLS settings apply to its own origin only.
    pub server: &'a HttpEndpoint,
    /// The MCP server's authorization server.
    pub discovery: &'a Discovery,
    /// The `resource` parameter (RFC 8707).
    pub resource: Secret,
    /// Whether the request must leave `resource` out.
    pub omits_resource: bool,
    /// The client's id.
    pub id: String,
    /// The client's secret, unless it authenticates without one.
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

/// An [`OAuthAnswer`] without the details of a refusal. A temporary fault is an error instead.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// The authorization server's response.
    Granted(Credentials),
    /// The authorization server's OAuth error code.
    Refused(String),
}

/// What an authorization server answered to a registration or a token request.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum OAuthAnswer {
    /// The response, which has a `client_id` or an `access_token`.
    Granted(Credentials),
    /// Any other response, whatever its status and body.
    Refused(OAuthError),
}

/// An authorization server's error, whole. Its text may quote secrets, which core hides.
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OAuthError {
    /// The HTTP status, unless the error came in a redirect.
    pub status: Option<u16>,
    /// The `error` code, such as `invalid_grant`.
    pub code: Option<String>,
    /// The `error_description`.
    pub description: Option<String>,
}

impl OAuthError {
    /// Whether the server is overloaded or broken, so that its answer proves nothing.
    pub fn is_temporary(&self) -> bool {
        let has_temporary_status = matches!(self.status, Some(408 | 425 | 429 | 500..));
        let has_temporary_code = matches!(
            self.code.as_deref(),
            Some("server_error" | "temporarily_unavailable")
        );
        has_temporary_status || has_temporary_code
    }
}

impl fmt::Debug for OAuthError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OAuthError")
            .field("status", &self.status)
            .finish_non_exhaustive()
    }
}

impl From<Verdict> for OAuthAnswer {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Granted(response) => Self::Granted(response),
            Verdict::Refused(code) => Self::Refused(OAuthError {
                code: Some(code),
                ..OAuthError::default()
            }),
        }
    }
}

/// Talks to authorization servers.
///
/// The MCP server's headers and TLS settings go with each request to its origin, and with no other.
#[async_trait]
pub trait OAuthProvider: Send + Sync {
    /// Finds the MCP server's authorization server.
    ///
    /// `resource_metadata_url` is what an earlier challenge named. The metadata that is returned
    /// may name another `issuer` than the MCP server does. Core decides whether to trust it.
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

    /// The URL for the browser, with PKCE and a fresh `state`, and the PKCE verifier.
    fn authorization_url(
        &self,
        client: &OAuthClient<'_>,
        redirect_url: &str,
        scopes: &[String],
    ) -> Result<(String, Secret)>;

    /// Asks the token endpoint for tokens.
    async fn exchange(&self, client: &OAuthClient<'_>, grant: Grant) -> Result<Verdict>;

    /// Like [`register`](Self::register), with the details of a refusal. Core calls this one.
    async fn request_registration(
        &self,
        server: &HttpEndpoint,
        endpoint: &str,
        client_metadata: &Value,
    ) -> Result<OAuthAnswer> {
        let verdict = self.register(server, endpoint, client_metadata).await?;
        Ok(verdict.into())
    }

    /// Like [`exchange`](Self::exchange), with the details of a refusal. Core calls this one.
    async fn request_tokens(&self, client: &OAuthClient<'_>, grant: Grant) -> Result<OAuthAnswer> {
        let verdict = self.exchange(client, grant).await?;
        Ok(verdict.into())
    }

    /// Requests the authorization page as a browser would, and follows no redirect.
    ///
    /// Returns the error that the page shows or redirects with, if there is one.
    async fn check_authorization_page(
        &self,
        _server: &HttpEndpoint,
        _authorization_url: &str,
    ) -> Result<Option<OAuthError>> {
        Ok(None)
    }
}
