//! Whose login for which server, and the way to its stored record.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::record::Record;
use crate::base::text::{command_for, safe_server_name};
use crate::definition::{OAuthSettings, ResolvedServer};
use crate::ports::{CredentialLease, Discovery, HttpEndpoint, OAuthClient, Ports};
use crate::{Error, ErrorKind, Result, Secret};

/// The chat user on whose behalf a server with `oauth.identity: "per-requester"` is used.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Requester {
    /// The channel, such as `telegram`.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub channel: String,
    /// The Gateway's account on that channel.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub account_id: String,
    /// The user's id there.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub sender_id: String,
}

/// The first 16 hex digits of the hash of the parts, joined by NUL.
fn digest(parts: &[&str]) -> String {
    hex::encode(&Sha256::digest(parts.join("\0"))[..8])
}

/// OpenClaw's key for a server's shared login. It holds the URL, so that tokens never follow a name to another host.
pub(super) fn shared_key(name: &str, server: &HttpEndpoint) -> String {
    format!(
        "{}-{}",
        safe_server_name(name),
        digest(&[name, server.url.expose()])
    )
}

pub(super) fn requester_prefix(shared_key: &str) -> String {
    format!("{shared_key}-r-")
}

/// One login of one server.
pub(super) struct Account {
    pub ports: Arc<Ports>,
    pub name: String,
    pub server: HttpEndpoint,
    pub settings: OAuthSettings,
    key: String,
}

impl Account {
    pub(super) fn of(
        ports: &Arc<Ports>,
        server: &ResolvedServer,
        requester: Option<&Requester>,
    ) -> Result<Self> {
        let name = &server.name;
        let http = server.http().ok_or_else(|| {
            Error::invalid_input(format!("\"{name}\" has no url, and so no login."))
        })?;
        let settings = server.oauth.clone().unwrap_or_default();
        let mut key = shared_key(name, http);
        if settings.is_per_requester() {
            let parts =
                requester.map(|who| [who.channel.as_str(), &who.account_id, &who.sender_id]);
            // A NUL within a part would let one requester spell another's key.
            let parts =
                parts.filter(|parts| !parts[2].trim().is_empty() && !parts.concat().contains('\0'));
            let parts = parts.ok_or_else(|| {
                Error::new(
                    ErrorKind::Forbidden,
                    format!("\"{name}\" has a login for each requester, and none was named."),
                )
                .with_hint(
                    "Its users connect from their chats. Removing the server clears their logins.",
                )
            })?;
            key = requester_prefix(&key) + &digest(&parts);
        }
        Ok(Self {
            ports: ports.clone(),
            name: name.clone(),
            server: http.clone(),
            settings,
            key,
        })
    }

    pub(super) async fn read(&self) -> Result<Record> {
        Record::read(&self.ports, &self.key)
            .await
            .map_err(|error| match error.kind() {
                ErrorKind::InvalidConfig => error.with_hint(format!(
                    "Clear it with `{}`.",
                    command_for("logout", &self.name, "")
                )),
                _ => error,
            })
    }

    pub(super) async fn lease(&self) -> Result<Box<dyn CredentialLease>> {
        self.ports.credentials()?.lease(&self.key).await
    }

    /// Runs `change` on the record under the lease, and saves what it made of it, even if it then failed.
    pub(super) async fn update<T>(
        &self,
        change: impl AsyncFnOnce(&mut Record) -> Result<T>,
    ) -> Result<T> {
        let lease = self.lease().await?;
        let outcome = async {
            let before = self.read().await?;
            let mut record = before.clone();
            let outcome = change(&mut record).await;
            if record != before {
                lease.write(&record.into()).await?;
            }
            outcome
        };
        let outcome = outcome.await;
        lease.release().await;
        outcome
    }

    pub(super) fn needs_login(&self, reason: &str) -> Error {
        let hint = if self.settings.is_per_requester() {
            "This requester has to log in.".into()
        } else {
            format!("Run `{}`.", command_for("login", &self.name, ""))
        };
        Error::new(
            ErrorKind::Unauthorized,
            format!("\"{}\" {reason}.", self.name),
        )
        .with_hint(hint)
    }

    /// The record's client, as it authenticates to the discovered server.
    pub(super) fn client<'a>(
        &'a self,
        record: &Record,
        discovery: &'a Discovery,
    ) -> Result<OAuthClient<'a>> {
        let registered = record.client();
        let id = registered["client_id"]
            .as_str()
            .ok_or_else(|| self.needs_login("has no registered OAuth client"))?;
        let offered =
            discovery.authorization_server_metadata["token_endpoint_auth_methods_supported"]
                .as_array();
        let offers =
            |method: &str| offered.is_none_or(|all| all.is_empty() || all.contains(&method.into()));
        let preferred = registered["token_endpoint_auth_method"]
            .as_str()
            .filter(|method| *method != "none");
        let method = preferred
            .into_iter()
            .chain(["client_secret_basic", "client_secret_post"])
            .find(|method| offers(method));
        let secret = registered["client_secret"]
            .as_str()
            .filter(|secret| !secret.is_empty() && method.is_some());
        // A query may hold a key, and says nothing about which resource is meant.
        let own_url = || {
            self.server
                .url
                .expose()
                .split(['?', '#'])
                .next()
                .unwrap_or_default()
        };
        Ok(OAuthClient {
            server: &self.server,
            discovery,
            resource: Secret::new(
                discovery.resource_metadata["resource"]
                    .as_str()
                    .unwrap_or_else(own_url),
            ),
            id: id.into(),
            secret: secret.map(Secret::new),
            posts_secret: method == Some("client_secret_post"),
        })
    }
}
