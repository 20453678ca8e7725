//! The state of logins, for `status` and `doctor`.

use std::sync::Arc;

use serde::Serialize;

use super::Tokens;
use super::account::{requester_prefix, shared_key};
use super::record::Record;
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

impl AuthStatus {
    fn of(record: &Record) -> Self {
        const BEGUN: [&str; 6] = [
            "clientInformation",
            "codeVerifier",
            "discoveryState",
            "lastAuthorizationUrl",
            "redirectUrl",
            "pendingAuthorizationChallenge",
        ];
        let state = if record.requires_authorization() {
            AuthState::RequiresAuthorization
        } else if record.has("tokens") {
            AuthState::Authorized
        } else if BEGUN.iter().any(|field| record.has(field)) {
            AuthState::PendingAuthorization
        } else {
            AuthState::Unauthenticated
        };
        Self {
            has_tokens: record.has("tokens"),
            requires_authorization: record.requires_authorization(),
            has_client_information: record.has("clientInformation"),
            has_code_verifier: record.has("codeVerifier"),
            has_discovery_state: record.has("discoveryState"),
            has_last_authorization_url: record.has("lastAuthorizationUrl"),
            state,
            expires_at: record
                .expires_at()
                .filter(|_| state == AuthState::Authorized),
        }
    }
}

/// All empty for a server without OAuth.
#[derive(Default)]
pub(crate) struct AuthSummary {
    pub auth_status: Option<AuthStatus>,
    pub connected_principals: Option<u32>,
    pub auth_error: Option<String>,
}

/// Reads stored logins and creates nothing.
pub(crate) struct Logins<'a>(&'a Arc<Ports>);

impl<'a> Logins<'a> {
    pub(crate) fn new(ports: &'a Arc<Ports>) -> Self {
        Self(ports)
    }

    pub(crate) async fn summary(&self, server: &ResolvedServer) -> AuthSummary {
        let Some((settings, http)) = server.oauth.as_ref().zip(server.http()) else {
            return AuthSummary::default();
        };
        let (key, mut summary) = (shared_key(&server.name, http), AuthSummary::default());
        let outcome = if settings.is_per_requester() {
            self.count_requesters(&key)
                .await
                .map(|count| summary.connected_principals = Some(count))
        } else {
            Record::read(self.0, &key)
                .await
                .map(|record| summary.auth_status = Some(AuthStatus::of(&record)))
        };
        AuthSummary {
            auth_error: outcome.err().map(|error| error.with_advice()),
            ..summary
        }
    }

    /// Why the server's shared login cannot be used.
    pub(crate) async fn problem(&self, server: &ResolvedServer) -> Option<Error> {
        Tokens::of(self.0, server, None).ok()??.check().await.err()
    }

    async fn count_requesters(&self, key: &str) -> Result<u32> {
        let mut count = 0;
        for key in self.0.credentials()?.keys(&requester_prefix(key)).await? {
            count += u32::from(
                Record::read(self.0, &key)
                    .await
                    .is_ok_and(|record| record.has("tokens")),
            );
        }
        Ok(count)
    }
}
