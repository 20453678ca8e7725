//! One login to one server, and the way to its stored record.

use std::sync::Arc;

use super::Requester;
use super::record::Record;
use super::store_key::{requester_key, shared_key};
use crate::base::action::LoginAction;
use crate::base::redact::HIDDEN;
use crate::base::text::{excerpt, printable_line};
use crate::definition::{OAuthSettings, ResolvedServer};
use crate::ports::{HttpEndpoint, Ports};
use crate::{Error, ErrorKind, Result};

/// How many characters of a provider's text go into an error.
const LONGEST_QUOTE: usize = 300;

/// The shared login to a server, or one requester's.
pub(super) struct Account {
    pub ports: Arc<Ports>,
    pub name: String,
    pub server: HttpEndpoint,
    pub settings: OAuthSettings,
    /// Knows the secrets of the server's definition.
    definition: ResolvedServer,
    key: String,
}

impl Account {
    pub(super) fn of(
        ports: &Arc<Ports>,
        server: &ResolvedServer,
        requester: Option<&Requester>,
    ) -> Result<Self> {
        let name = &server.name;
        let Some(http) = server.http() else {
            let message = format!("\"{name}\" has no url, and so no login.");
            return Err(Error::invalid_input(message));
        };
        let settings = server.oauth.clone().unwrap_or_default();
        let mut key = shared_key(name, http);
        if settings.is_per_requester() {
            key = requester
                .and_then(|requester| requester_key(&key, requester))
                .ok_or_else(|| no_requester(name))?;
        }
        Ok(Self {
            ports: ports.clone(),
            name: name.clone(),
            server: http.clone(),
            settings,
            definition: server.clone(),
            key,
        })
    }

    /// The time, in milliseconds since 1970.
    pub(super) fn now(&self) -> u64 {
        self.ports.clock.now_ms()
    }

    pub(super) async fn read(&self) -> Result<Record> {
        match Record::read(&self.ports, &self.key).await {
            Err(error) if error.kind() == ErrorKind::InvalidConfig => {
                let server = self.name.clone();
                Err(error.with_hint(self.ports.hint(LoginAction::Clear { server })))
            }
            outcome => outcome,
        }
    }

    pub(super) async fn clear(&self) -> Result<()> {
        Record::clear(self.ports.credentials()?, &self.key).await
    }

    /// Runs `change` on the record under the lease. Its edits are saved even if it then fails.
    pub(super) async fn update<T>(
        &self,
        change: impl AsyncFnOnce(&mut Record) -> Result<T>,
    ) -> Result<T> {
        let lease = self.ports.credentials()?.lease(&self.key).await?;
        let change_and_save = async {
            let before = self.read().await?;
            let mut record = before.clone();
            let outcome = change(&mut record).await;
            if record != before {
                lease.write(&record.to_credentials()?).await?;
            }
            outcome
        };
        let outcome = change_and_save.await;
        lease.release().await;
        outcome
    }

    /// The error for a login that only a new one can replace. `reason` follows the server's name.
    pub(super) fn needs_login(&self, reason: &str) -> Error {
        let server = self.name.clone();
        self.unauthorized(reason, LoginAction::LogIn { server })
    }

    /// Like [`Self::needs_login`], with another way out.
    pub(super) fn unauthorized(&self, reason: &str, way_out: LoginAction) -> Error {
        let message = format!("\"{}\" {reason}.", self.name);
        Error::new(ErrorKind::Unauthorized, message).with_hint(self.hint(way_out))
    }

    /// The way out in the front end's words.
    ///
    /// A requester gets plain words, since no command logs in on a requester's behalf.
    pub(super) fn hint(&self, way_out: LoginAction) -> String {
        if self.settings.is_per_requester() {
            way_out.for_requester()
        } else {
            self.ports.hint(way_out)
        }
    }

    /// A peer's text for a message, without the given secrets and those of the server's definition.
    pub(super) fn quote(&self, text: &str, secrets: &[&str]) -> String {
        let mut text = text.to_owned();
        for secret in secrets.iter().filter(|secret| !secret.is_empty()) {
            // A provider may quote the form that it was sent, without decoding it.
            let encoded: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
            text = text.replace(secret, HIDDEN).replace(&encoded, HIDDEN);
        }
        // Cutting comes last, since the start of a secret would no longer be found.
        let text = self.definition.scrub(&text);
        excerpt(&printable_line(text.trim()), LONGEST_QUOTE)
    }
}

fn no_requester(name: &str) -> Error {
    let message = format!("\"{name}\" has a login for each requester, and none was named.");
    Error::new(ErrorKind::Forbidden, message)
        .with_hint("Its users connect from their chats. Removing the server clears their logins.")
}
