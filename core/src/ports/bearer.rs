//! Access tokens, which core hands to a transport.

use async_trait::async_trait;

use crate::{Result, Secret};

/// A server's refusal of an access token, as its `WWW-Authenticate` header describes it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Challenge {
    /// Whether the token is valid and lacks a scope.
    pub lacks_scope: bool,
    /// The scopes that the server asks for, separated by spaces.
    pub scope: Option<String>,
    /// The URL of the server's metadata (RFC 9728).
    pub resource_metadata_url: Option<String>,
    /// Whether the refused request was already the retry after an earlier challenge.
    pub is_retry: bool,
}

/// Supplies the access token for one server.
///
/// Core implements it, and a transport calls it for each request.
#[async_trait]
pub trait Bearer: Send + Sync {
    /// The token to send, refreshed if it is due. Fails with `Unauthorized` when a login is needed.
    async fn token(&self) -> Result<Secret>;

    /// Reports that the server refused `token`, and so did not act on the request.
    ///
    /// After `Ok`, the transport asks for a token again and repeats the request. After an error,
    /// the request fails with that error.
    async fn rejected(&self, token: &Secret, challenge: &Challenge) -> Result<()>;

    /// Whether another token than `token` can be had without a new login. It changes nothing.
    ///
    /// If not, a transport tries a new session before it reports a refusal within a session.
    async fn can_replace(&self, _token: &Secret) -> Result<bool> {
        Ok(true)
    }
}
