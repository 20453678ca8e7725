//! Refreshes a login, and decides what a refusal means for it.

use super::account::Account;
use super::client::ClientInformation;
use super::record::Record;
use super::refusal::{Cause, Refusal};
use super::token_request::{Requesting, TokenAnswer};
use super::token_set::TokenRequest;
use crate::base::action::LoginAction;
use crate::ports::{Discovery, Grant};
use crate::{Error, ErrorKind, Result};

impl Account {
    /// Refreshes the record's tokens. The caller holds the lease.
    ///
    /// The tokens are dropped only if the provider says that the refresh token is dead.
    pub(super) async fn refresh(&self, record: &mut Record) -> Result<()> {
        // What is discovered here is saved only if the refresh shows it to be right.
        let mut refreshed = record.clone();
        let discovery = match record.discovery() {
            Some(known) if record.may_misspell_provider() => {
                let corrected = self.with_provider_as_named(known, record).await;
                refreshed.save_discovery(&corrected);
                corrected
            }
            Some(known) => known,
            None => {
                let found = self.discover(record).await?;
                if record.has_other_provider_than(&found) {
                    return Err(self.needs_login("now names another provider than at its login"));
                }
                refreshed.save_discovery(&found);
                found
            }
        };
        let Some(refresh_token) = refreshed.refresh_token() else {
            return Err(self.needs_login("has a login that cannot be refreshed"));
        };
        let Some(client) = refreshed.client_information.clone() else {
            return Err(self.needs_login("has no registered OAuth client"));
        };

        let grant = Grant::Refresh(refresh_token.clone());
        let mut refusals = Vec::new();
        for resource in refreshed.login_resources() {
            let requesting = Requesting {
                client: &client,
                discovery: &discovery,
                resource: resource.as_deref(),
            };
            let refusal = match self.request_tokens(&requesting, &grant, record).await? {
                TokenAnswer::Refused(refusal) => refusal,
                TokenAnswer::Granted(mut tokens) => {
                    // A response leaves out what has not changed (RFC 6749, 5.1 and 6).
                    if tokens.refresh_token.is_none() {
                        tokens.refresh_token = Some(refresh_token.expose().into());
                    }
                    if tokens.scope.is_none() {
                        tokens.scope = record.granted_scope().map(Into::into);
                    }
                    let login = record.login_digest();
                    refreshed.save_tokens(*tokens, TokenRequest { resource, login }, self.now());
                    *record = refreshed;
                    tracing::info!(server = self.name, "refreshed the login");
                    return Ok(());
                }
            };
            tracing::debug!(server = self.name, cause = ?refusal.cause, "a refresh was refused");
            match refusal.cause {
                Cause::Temporary => return Err(self.provider_unavailable(&refusal)),
                Cause::Client => return Err(self.client_refused(record, &client, &refusal)),
                _ => refusals.push(refusal),
            }
        }
        Err(self.refresh_refused(record, &refusals))
    }

    /// Spells the provider's URL as the server does. Nothing else is taken from the server.
    ///
    /// After a 401, OpenClaw compares the two as text, and gives the login up if they differ.
    async fn with_provider_as_named(&self, mut known: Discovery, record: &Record) -> Discovery {
        match self.discover(record).await {
            Ok(found) if !record.has_other_provider_than(&found) => {
                known.authorization_server_url = found.authorization_server_url;
            }
            _ => tracing::debug!(server = self.name, "the provider's URL stays as stored"),
        }
        known
    }

    /// The tokens stay, since the provider may know the client again later.
    fn client_refused(
        &self,
        record: &mut Record,
        client: &ClientInformation,
        refusal: &Refusal,
    ) -> Error {
        record.refuse_client(client);
        let words = &refusal.words;
        let reason = format!("has a client that its provider does not accept ({words})");
        if client.is_registered() {
            self.needs_login(&reason)
        } else {
            self.unauthorized(&reason, self.check_client())
        }
    }

    /// `refusals` has one entry for each spelling of the resource that was tried.
    fn refresh_refused(&self, record: &mut Record, refusals: &[Refusal]) -> Error {
        let dead = refusals
            .iter()
            .find(|refusal| refusal.cause == Cause::DeadGrant);
        // A wrong spelling can be refused as a dead grant too. So the login may be alive as long
        // as one spelling was refused for a reason that is neither the grant nor the resource.
        let undecided = refusals
            .iter()
            .find(|refusal| !matches!(refusal.cause, Cause::DeadGrant | Cause::Resource));
        if undecided.is_none()
            && let Some(Refusal { words, .. }) = dead
        {
            tracing::info!(server = self.name, "the provider has ended the login");
            record.forget_tokens();
            let reason = format!("has a login that its provider no longer accepts ({words})");
            return self.needs_login(&reason);
        }
        let Some(Refusal { cause, words }) = undecided.or(refusals.first()) else {
            return self.needs_login("has a login that cannot be refreshed");
        };
        let server = self.name.clone();
        let way_out = if *cause == Cause::Resource && !record.login_settings().no_resource {
            LoginAction::OmitResource { server }
        } else {
            LoginAction::LogInIfItLasts { server }
        };
        let message = format!(
            "The provider of \"{}\" did not refresh its login ({words}). The login was kept.",
            self.name
        );
        // With this kind, a long-running caller pauses before it asks the provider again.
        Error::new(ErrorKind::Unavailable, message).with_hint(self.hint(way_out))
    }
}
