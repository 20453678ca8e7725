//! What a provider's error means, and how to say it.

use super::account::Account;
use crate::base::action::LoginAction;
use crate::ports::OAuthError;

/// The codes that say that a code or refresh token is dead.
///
/// The first is the standard's. GitHub and Slack use the others.
const DEAD_GRANT_CODES: [&str; 4] = [
    "invalid_grant",
    "bad_refresh_token",
    "invalid_refresh_token",
    "token_revoked",
];

/// What a provider objects to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    /// The provider is overloaded or broken.
    Temporary,
    /// The code or the refresh token will never work.
    DeadGrant,
    /// The provider does not know the client, or does not accept its secret.
    Client,
    /// The provider does not take the `resource` parameter, or its value.
    Resource,
    /// The provider does not grant a scope that was asked for.
    Scope,
    /// The request lacks a parameter, or has one that the provider does not take.
    Parameter,
    Other,
}

impl Cause {
    pub(super) fn of(error: &OAuthError) -> Self {
        if error.is_temporary() {
            return Self::Temporary;
        }
        let code = error.code.as_deref().unwrap_or("");
        let names_resource = error
            .description
            .as_ref()
            .is_some_and(|text| text.to_ascii_lowercase().contains("resource"));
        match code {
            code if DEAD_GRANT_CODES.contains(&code) => Self::DeadGrant,
            "invalid_client" | "unauthorized_client" => Self::Client,
            "invalid_target" | "invalid_resource" => Self::Resource,
            "invalid_request" if names_resource => Self::Resource,
            "invalid_request" => Self::Parameter,
            "invalid_scope" => Self::Scope,
            // A token endpoint uses this status only for a refused client (RFC 6749, 5.2).
            _ if error.status == Some(401) => Self::Client,
            _ => Self::Other,
        }
    }
}

/// A provider's error, fit for a message.
pub(super) struct Refusal {
    pub cause: Cause,
    /// The provider's code and description, without secrets.
    pub words: String,
}

impl Account {
    /// `secrets` are those that the provider was sent or has issued, and so might quote.
    pub(super) fn refusal(&self, error: &OAuthError, secrets: &[&str]) -> Refusal {
        let mut words = match (&error.code, error.status) {
            (Some(code), _) => self.quote(code, secrets),
            (None, Some(status)) => format!("HTTP status {status}"),
            (None, None) => "no error code".into(),
        };
        if let Some(description) = &error.description {
            words = format!("{words}, \"{}\"", self.quote(description, secrets));
        }
        Refusal {
            cause: Cause::of(error),
            words,
        }
    }

    /// The way out when a provider refuses a client that the user gave.
    pub(super) fn check_client(&self) -> LoginAction {
        LoginAction::CheckClient {
            server: self.name.clone(),
        }
    }
}
