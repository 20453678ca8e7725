//! Completes a login: checks what the browser brought back, and exchanges its code for tokens.

use percent_encoding::percent_decode_str;

use super::account::Account;
use super::client::ClientInformation;
use super::provider::ProviderMetadata;
use super::query::Query;
use super::record::Record;
use super::refusal::{Cause, Refusal};
use super::token_request::{Requesting, TokenAnswer};
use super::token_set::TokenRequest;
use crate::base::action::LoginAction;
use crate::ports::{Grant, OAuthError};
use crate::{Error, Result, Secret};

/// What the browser brought back from the right provider for the right login.
enum Redirect {
    Code(Secret),
    Error(OAuthError),
}

impl Account {
    /// `answer` is a code, or the URL that the browser ended on. The caller holds the lease.
    pub(super) async fn complete(&self, record: &mut Record, answer: &str) -> Result<()> {
        let Some(pending) = record.pending() else {
            return Err(self.needs_login("has no login that waits for a code"));
        };
        let Some(client) = record.pending_client().cloned() else {
            return Err(self.needs_login("has no registered OAuth client"));
        };
        let mut completed = record.clone();
        let discovery = match record.discovery() {
            Some(known) => known,
            None => {
                let found = self.discover(record).await?;
                if record.has_other_provider_than(&found) {
                    return Err(self.not_logged_in("it now names another provider"));
                }
                completed.save_discovery(&found);
                found
            }
        };

        let asked = Query::of(&pending.authorization_url);
        let code = match self.read_redirect(answer, &asked, &ProviderMetadata::of(&discovery))? {
            Redirect::Code(code) => code,
            Redirect::Error(error) => {
                let secrets = Vec::from_iter(client.client_secret.as_deref());
                let refusal = self.refusal(&error, &secrets);
                let way_out = self.handle_refusal(record, &client, &asked, &refusal);
                let reason = format!("was not logged in: its provider answered {}", refusal.words);
                return Err(self.unauthorized(&reason, way_out));
            }
        };

        // The authorization URL shows the login's resource, whichever program began the login.
        let resource = asked.get("resource");
        let requesting = Requesting {
            client: &client,
            discovery: &discovery,
            resource,
        };
        let grant = Grant::Code {
            code,
            verifier: pending.verifier,
            redirect_url: pending.redirect_url,
        };
        let mut tokens = match self.request_tokens(&requesting, &grant, record).await? {
            TokenAnswer::Granted(tokens) => *tokens,
            TokenAnswer::Refused(refusal) if refusal.cause == Cause::Temporary => {
                return Err(self.provider_unavailable(&refusal));
            }
            TokenAnswer::Refused(refusal) => {
                let way_out = self.handle_refusal(record, &client, &asked, &refusal);
                let words = &refusal.words;
                let reason = format!("was not logged in: its provider refused the code ({words})");
                return Err(self.unauthorized(&reason, way_out));
            }
        };

        // A response names the scope only if it differs from the request's (RFC 6749, 5.1).
        if tokens.scope.is_none() {
            tokens.scope = asked.get("scope").map(Into::into);
        }
        let request = TokenRequest::for_resource(resource.map(Into::into));
        completed.client_information = Some(client);
        completed.forget_pending();
        completed.forget_wanted_scopes();
        completed.save_tokens(tokens, request, self.now());
        *record = completed;
        tracing::info!(server = self.name, "logged in");
        Ok(())
    }

    /// A URL has to belong to this login and come from its provider (RFC 9207).
    ///
    /// Until both are shown, nothing that the URL says is believed or repeated.
    fn read_redirect(
        &self,
        answer: &str,
        asked: &Query,
        provider: &ProviderMetadata,
    ) -> Result<Redirect> {
        if answer.is_empty() {
            return Err(Error::invalid_input("The code is empty."));
        }
        let is_bare_code = !answer.contains("://") && !answer.contains("code=");
        if is_bare_code {
            // A code that was copied from an address bar is still encoded.
            let code = percent_decode_str(answer).decode_utf8_lossy();
            return Ok(Redirect::Code(Secret::new(code)));
        }

        let given = Query::of(answer);
        if given.get("state") != asked.get("state") {
            return Err(self.not_logged_in("the URL belongs to another login"));
        }
        let is_from_issuer = match (given.get("iss"), &provider.issuer) {
            (Some(issuer), Some(expected)) => issuer == expected,
            (Some(_), None) => true,
            (None, _) => !provider.authorization_response_iss_parameter_supported,
        };
        if !is_from_issuer {
            return Err(self.not_logged_in("the answer does not come from its provider"));
        }
        if let Some(error) = given.get("error") {
            return Ok(Redirect::Error(OAuthError {
                status: None,
                code: Some(error.into()),
                description: given.get("error_description").map(Into::into),
            }));
        }
        match given.get("code") {
            Some(code) => Ok(Redirect::Code(Secret::new(code))),
            None => Err(self.not_logged_in("the URL holds no code")),
        }
    }

    /// Notes in the record what the next login must do differently, and returns the way out.
    fn handle_refusal(
        &self,
        record: &mut Record,
        client: &ClientInformation,
        asked: &Query,
        refusal: &Refusal,
    ) -> LoginAction {
        let server = self.name.clone();
        match refusal.cause {
            Cause::Client if client.is_registered() => {
                record.refuse_client(client);
                LoginAction::LogIn { server }
            }
            Cause::Client => self.check_client(),
            Cause::Resource if asked.get("resource").is_some() => {
                LoginAction::OmitResource { server }
            }
            Cause::Parameter => LoginAction::ChangeParams {
                server,
                remembered: record.login_settings().params.into_keys().collect(),
            },
            Cause::Scope => {
                // A scope that the provider never grants would otherwise fail every later login.
                record.forget_wanted_scopes();
                LoginAction::LogIn { server }
            }
            _ => LoginAction::LogIn { server },
        }
    }

    fn not_logged_in(&self, fault: &str) -> Error {
        self.needs_login(&format!("was not logged in: {fault}"))
    }
}
