//! Access tokens, which core hands to a transport.

use async_trait::async_trait;

use crate::{Result, Secret};

/// An HTTP refusal that a different token might mend.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Challenge {
    /// Whether the token is valid and lacks a scope.
    pub lacks_scope: bool,
    /// The scopes that the server asks for, separated by spaces.
    pub scope: Option<String>,
    /// Where the server's metadata is.
    pub resource_metadata_url: Option<String>,
    /// Whether the refused request was already the retry after an earlier challenge.
    pub is_retry: bool,
}

/// Supplies the access token for one server. Core implements it; a transport calls it for each request.
#[async_trait]
pub trait Bearer: Send + Sync {
    /// A token that is fit to send, refreshed if need be. Fails with `Unauthorized` when a login is needed.
    async fn token(&self) -> Result<Secret>;

    /// Reports that the server refused `token`. `Ok` means: ask for a token again and repeat the request, which the
    /// server did not act on. An error is the request's outcome.
    async fn rejected(&self, token: &Secret, challenge: &Challenge) -> Result<()>;
}
