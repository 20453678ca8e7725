//! The state of logins, for `status` and `doctor`.

use std::sync::Arc;

use serde::Serialize;

use super::Tokens;
use super::record::Record;
use super::store_key::{requester_prefix, shared_key};
use crate::definition::ResolvedServer;
use crate::ports::Ports;
use crate::{Error, Result};

/// Where a login stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum AuthState {
    /// The server refused the token, or wants more scope.
    RequiresAuthorization,
    /// There are tokens, which may have expired.
    Authorized,
    /// A login was begun and not finished.
    PendingAuthorization,
    /// Nothing is stored.
    Unauthenticated,
}

/// What is stored for a login, without any of its secrets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct AuthStatus {
    /// Whether there is an access token.
    pub has_tokens: bool,
    /// Whether only a new login will do.
    pub requires_authorization: bool,
    /// Whether a client is registered.
    pub has_client_information: bool,
    /// Whether a login waits for its code.
    pub has_code_verifier: bool,
    /// Whether the authorization server is known.
    pub has_discovery_state: bool,
    /// Whether that login's URL is stored.
    pub has_last_authorization_url: bool,
    /// What these add up to.
    pub state: AuthState,
    /// When the access token expires, in milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<u64>,
}

impl AuthState {
    fn of(record: &Record) -> Self {
        let was_begun = record.client_information.is_some()
            || record.code_verifier.is_some()
            || record.discovery_state.is_some()
            || record.last_authorization_url.is_some()
            || record.redirect_url.is_some()
            || record.pending_authorization_challenge.is_some();
        if record.requires_authorization() {
            Self::RequiresAuthorization
        } else if record.tokens.is_some() {
            Self::Authorized
        } else if was_begun {
            Self::PendingAuthorization
        } else {
            Self::Unauthenticated
        }
    }
}

impl AuthStatus {
    fn of(record: &Record) -> Self {
        let state = AuthState::of(record);
        let expires_at = match state {
            AuthState::Authorized => record.expires_at(),
            _ => None,
        };
        Self {
            has_tokens: record.tokens.is_some(),
            requires_authorization: record.requires_authorization(),
            has_client_information: record.client_information.is_some(),
            has_code_verifier: record.code_verifier.is_some(),
            has_discovery_state: record.discovery_state.is_some(),
            has_last_authorization_url: record.last_authorization_url.is_some(),
            state,
            expires_at,
        }
    }
}

/// What `status` says about a server's logins. Every field is empty for a server without OAuth.
#[derive(Default)]
pub(crate) struct AuthSummary {
    pub auth_status: Option<AuthStatus>,
    /// How many requesters are logged in, for a server with a login for each.
    pub connected_principals: Option<u32>,
    /// Why the store could not be read.
    pub auth_error: Option<String>,
}

/// Reads stored logins and creates nothing.
pub(crate) struct Logins<'a> {
    ports: &'a Arc<Ports>,
}

impl<'a> Logins<'a> {
    pub(crate) fn new(ports: &'a Arc<Ports>) -> Self {
        Self { ports }
    }

    pub(crate) async fn summary(&self, server: &ResolvedServer) -> AuthSummary {
        match self.read_summary(server).await {
            Ok(summary) => summary,
            Err(error) => AuthSummary {
                auth_error: Some(error.with_advice()),
                ..AuthSummary::default()
            },
        }
    }

    /// Why the server's shared login cannot be used.
    pub(crate) async fn problem(&self, server: &ResolvedServer) -> Option<Error> {
        // A server with a login for each requester has no shared one.
        let Ok(Some(tokens)) = Tokens::of(self.ports, server, None) else {
            return None;
        };
        tokens.check_unexpired().await.err()
    }

    async fn read_summary(&self, server: &ResolvedServer) -> Result<AuthSummary> {
        let mut summary = AuthSummary::default();
        let (Some(settings), Some(http)) = (&server.oauth, server.http()) else {
            return Ok(summary);
        };
        let key = shared_key(&server.name, http);
        if settings.is_per_requester() {
            summary.connected_principals = Some(self.count_requesters(&key).await?);
        } else {
            let record = Record::read(self.ports, &key).await?;
            summary.auth_status = Some(AuthStatus::of(&record));
        }
        Ok(summary)
    }

    async fn count_requesters(&self, shared_key: &str) -> Result<u32> {
        let prefix = requester_prefix(shared_key);
        let mut count = 0;
        for key in self.ports.credentials()?.keys(&prefix).await? {
            match Record::read(self.ports, &key).await {
                Ok(record) if record.tokens.is_some() => count += 1,
                Ok(_) => {}
                Err(error) => {
                    tracing::warn!(key, kind = ?error.kind(), "a requester's login cannot be read");
                }
            }
        }
        Ok(count)
    }
}
