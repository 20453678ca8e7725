//! The stored state of one login, in OpenClaw's format. Unknown fields are kept.

mod challenge;
mod client;
mod pending;
mod tokens;

use indexmap::IndexSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use self::challenge::StoredChallenge;
pub(super) use self::pending::Pending;
use super::client::ClientInformation;
use super::login_settings::LoginSettings;
use super::provider::DiscoveryState;
use super::token_set::TokenSet;
use crate::ports::{CredentialStore, Credentials, Ports};
use crate::{Error, ErrorKind, JsonObject, Result};

/// The version of everything that a record holds under `openclawMcp`.
const FORMAT_VERSION: u32 = 1;

/// One row of OpenClaw's table of logins.
#[derive(Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Record {
    #[serde(skip_serializing_if = "Option::is_none")]
    credential_state: Option<CredentialState>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<TokenSet>,
    /// In milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    token_expires_at: Option<Number>,
    /// The provider that issued the tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    tokens_authorization_server_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_information: Option<ClientInformation>,
    /// The client of the pending login, while the tokens belong to another. OpenClaw ignores it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending_client_information: Option<ClientInformation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub discovery_state: Option<DiscoveryState>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code_verifier: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_authorization_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redirect_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending_authorization_challenge: Option<StoredChallenge>,
    #[serde(skip_serializing_if = "Option::is_none")]
    openclaw_mcp: Option<OwnFields>,
    #[serde(flatten)]
    other: JsonObject,
}

/// Why a record has no tokens.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum CredentialState {
    /// Somebody logged out.
    Cleared,
    /// Nobody ever logged in. OpenClaw then allows no other field than a challenge.
    Uninitialized,
}

/// What only this program reads. OpenClaw keeps it until a logout.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct OwnFields {
    version: u32,
    #[serde(flatten)]
    settings: LoginSettings,
    /// Present once a request has lacked scope. It is empty if the server named none.
    #[serde(skip_serializing_if = "Option::is_none")]
    wanted_scopes: Option<IndexSet<String>>,
    /// A registered client that its provider has refused, and that the next login replaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    refused_client_id: Option<String>,
}

/// Removes a field from the stored object, and reads it.
fn take<T: DeserializeOwned>(fields: &mut JsonObject, name: &str) -> Result<Option<T>> {
    let value = fields.shift_remove(name).unwrap_or(Value::Null);
    if value.as_str() == Some("") {
        return Err(damaged(name));
    }
    // The parser's own message could quote a token.
    serde_json::from_value(value).map_err(|_| damaged(name))
}

fn damaged(field: &str) -> Error {
    let message = format!("The stored login has a damaged {field}.");
    Error::new(ErrorKind::InvalidConfig, message)
}

/// Fails if a newer release has written our own fields, whatever shape they have there.
fn check_version(fields: &JsonObject) -> Result<()> {
    let version = fields.get("openclawMcp").and_then(|own| own.get("version"));
    match version.and_then(Value::as_u64) {
        Some(version) if version > u64::from(FORMAT_VERSION) => {
            let message = format!("The stored login is in format {version}, from a newer release.");
            Err(Error::new(ErrorKind::Unsupported, message)
                .with_hint("It was left as it is. Update openclaw-mcp."))
        }
        _ => Ok(()),
    }
}

impl Record {
    /// A key that has no record reads as an empty one.
    pub(super) async fn read(ports: &Ports, key: &str) -> Result<Self> {
        match ports.credentials()?.read(key).await? {
            Some(credentials) => Self::parse(credentials),
            None => Ok(Self::default()),
        }
    }

    /// Logs out. Unlike no record, the one that is left keeps a retired file from being imported.
    pub(super) async fn clear(store: &dyn CredentialStore, key: &str) -> Result<()> {
        let cleared = Self::cleared()?;
        let lease = store.lease(key).await?;
        let outcome = lease.write(&cleared).await;
        lease.release().await;
        outcome
    }

    /// What stays stored after a logout.
    pub(super) fn cleared() -> Result<Credentials> {
        let cleared = Self {
            credential_state: Some(CredentialState::Cleared),
            ..Self::default()
        };
        cleared.to_credentials()
    }

    /// Refuses what OpenClaw would refuse to read, and names the field.
    pub(super) fn parse(credentials: Credentials) -> Result<Self> {
        let Credentials(mut fields) = credentials;
        check_version(&fields)?;
        let record = Self {
            credential_state: take(&mut fields, "credentialState")?,
            tokens: take(&mut fields, "tokens")?,
            token_expires_at: take(&mut fields, "tokenExpiresAt")?,
            tokens_authorization_server_url: take(&mut fields, "tokensAuthorizationServerUrl")?,
            client_information: take(&mut fields, "clientInformation")?,
            pending_client_information: take(&mut fields, "pendingClientInformation")?,
            discovery_state: take(&mut fields, "discoveryState")?,
            code_verifier: take(&mut fields, "codeVerifier")?,
            last_authorization_url: take(&mut fields, "lastAuthorizationUrl")?,
            redirect_url: take(&mut fields, "redirectUrl")?,
            pending_authorization_challenge: take(&mut fields, "pendingAuthorizationChallenge")?,
            openclaw_mcp: take(&mut fields, "openclawMcp")?,
            other: fields,
        };
        match &record.tokens {
            Some(tokens) if tokens.token_type.is_none() => Err(damaged("tokens")),
            None if record.token_expires_at.is_some() => Err(damaged("tokenExpiresAt")),
            _ => Ok(record),
        }
    }

    pub(super) fn to_credentials(&self) -> Result<Credentials> {
        match serde_json::to_value(self) {
            Ok(Value::Object(fields)) => Ok(Credentials(fields)),
            _ => Err(Error::new(
                ErrorKind::Storage,
                "The login cannot be written as JSON.",
            )),
        }
    }

    /// Whether nobody ever logged in or out.
    pub(super) fn is_uninitialized(&self) -> bool {
        *self == Self::default() || self.credential_state == Some(CredentialState::Uninitialized)
    }

    fn own_fields(&mut self) -> &mut OwnFields {
        if self.credential_state == Some(CredentialState::Uninitialized) {
            self.credential_state = None;
        }
        let own = self.openclaw_mcp.get_or_insert_default();
        own.version = FORMAT_VERSION;
        own
    }

    pub(super) fn login_settings(&self) -> LoginSettings {
        match &self.openclaw_mcp {
            Some(own) => own.settings.clone(),
            None => LoginSettings::default(),
        }
    }

    pub(super) fn save_login_settings(&mut self, settings: LoginSettings) {
        if settings != self.login_settings() {
            self.change_keeping_resource(|record| record.own_fields().settings = settings);
        }
    }
}
