//! Asks a provider for tokens, as the client was registered.

use super::account::Account;
use super::client::{AuthMethod, ClientInformation};
use super::lenient;
use super::provider::{ProviderMetadata, resource_in};
use super::query::without_query;
use super::record::Record;
use super::refusal::{Cause, Refusal};
use super::token_set::TokenSet;
use crate::ports::{Discovery, Grant, OAuthAnswer, OAuthClient};
use crate::{Error, ErrorKind, Result, Secret};

/// Who asks which provider, and for which resource.
pub(super) struct Requesting<'a> {
    pub client: &'a ClientInformation,
    pub discovery: &'a Discovery,
    /// `None` leaves the `resource` parameter out.
    pub resource: Option<&'a str>,
}

/// What a token endpoint answered.
pub(super) enum TokenAnswer {
    Granted(Box<TokenSet>),
    Refused(Refusal),
}

impl Account {
    pub(super) async fn discover(&self, record: &Record) -> Result<Discovery> {
        let provider = self.ports.oauth()?;
        let known_url = record.resource_metadata_url();
        provider.discover(&self.server, known_url).await
    }

    /// The resource that a new login asks for.
    pub(super) fn resource<'a>(&'a self, discovery: &'a Discovery) -> &'a str {
        // A query may hold a key, and says nothing about which resource is meant.
        let own_url = without_query(self.server.url.expose());
        resource_in(&discovery.resource_metadata).unwrap_or(own_url)
    }

    pub(super) fn oauth_client<'a>(
        &'a self,
        requesting: &Requesting<'a>,
        method: AuthMethod,
    ) -> OAuthClient<'a> {
        let secret = match method {
            AuthMethod::None => None,
            AuthMethod::Basic | AuthMethod::Post => requesting.client.client_secret.as_ref(),
        };
        let usual_resource = self.resource(requesting.discovery);
        OAuthClient {
            server: &self.server,
            discovery: requesting.discovery,
            resource: Secret::new(requesting.resource.unwrap_or(usual_resource)),
            omits_resource: requesting.resource.is_none(),
            id: requesting.client.client_id.clone(),
            secret: secret.map(Secret::new),
            posts_secret: method == AuthMethod::Post,
        }
    }

    /// `record` is only read, for the tokens that a refusal might quote.
    pub(super) async fn request_tokens(
        &self,
        requesting: &Requesting<'_>,
        grant: &Grant,
        record: &Record,
    ) -> Result<TokenAnswer> {
        let provider = self.ports.oauth()?;
        let metadata = ProviderMetadata::of(requesting.discovery);
        let methods = requesting.client.auth_methods(&metadata);
        let client = self.oauth_client(requesting, methods.first);
        let mut answer = provider.request_tokens(&client, grant.clone()).await?;
        if let OAuthAnswer::Refused(error) = &answer
            && Cause::of(error) == Cause::Client
            && let Some(method) = methods.fallback
        {
            tracing::debug!(
                server = self.name,
                method = method.name(),
                "the provider refused the client, which now tries the method in its metadata"
            );
            let client = self.oauth_client(requesting, method);
            answer = provider.request_tokens(&client, grant.clone()).await?;
        }
        match answer {
            OAuthAnswer::Granted(response) => {
                Ok(TokenAnswer::Granted(lenient::response(response)?))
            }
            OAuthAnswer::Refused(error) => {
                let secrets = secrets_of(requesting.client, grant, record);
                Ok(TokenAnswer::Refused(self.refusal(&error, &secrets)))
            }
        }
    }

    /// The error for an answer that says nothing about the login.
    pub(super) fn provider_unavailable(&self, refusal: &Refusal) -> Error {
        let message = format!(
            "The provider of \"{}\" is not available ({}).",
            self.name, refusal.words
        );
        Error::new(ErrorKind::Unavailable, message).with_hint("Try again later.")
    }
}

fn secrets_of<'a>(
    client: &'a ClientInformation,
    grant: &'a Grant,
    record: &'a Record,
) -> Vec<&'a str> {
    let mut secrets = match grant {
        Grant::Code { code, verifier, .. } => vec![code.expose(), verifier.expose()],
        Grant::Refresh(token) => vec![token.expose()],
    };
    secrets.extend(client.client_secret.as_deref());
    if let Some(tokens) = &record.tokens {
        secrets.push(&tokens.access_token);
        secrets.extend(tokens.refresh_token.as_deref());
    }
    secrets
}
