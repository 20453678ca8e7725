//! Talks to authorization servers over HTTP.

mod answer;
mod discovery;
mod metadata;
mod requests;
mod session;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use openclaw_mcp_core::ports::{
    Discovery, Grant, HttpEndpoint, OAuthAnswer, OAuthClient, OAuthError, OAuthProvider, Verdict,
};
use openclaw_mcp_core::{Error, ErrorKind, Result, Secret};
use serde_json::Value;

use self::requests::BasicEncoding;
use self::session::{Body, Session};
use crate::http::HttpClients;

/// The limit of a whole discovery, or of one other request.
///
/// It is well within the time for which other processes wait for the lease.
const TIMEOUT: Duration = Duration::from_secs(20);

pub(crate) struct HttpOAuthProvider(pub Arc<HttpClients>);

impl HttpOAuthProvider {
    fn session<'a>(&'a self, server: &'a HttpEndpoint) -> Result<Session<'a>> {
        let Self(clients) = self;
        Session::new(clients, server)
    }

    async fn post_grant(
        &self,
        client: &OAuthClient<'_>,
        grant: &Grant,
        encoding: BasicEncoding,
    ) -> Result<OAuthAnswer> {
        let url = requests::discovered_endpoint(client, "token_endpoint")?;
        let session = self.session(client.server)?;
        let body = requests::token_request(client, grant, encoding);
        let reply = in_time(session.post(url, &body)).await;
        let reply = reply.map_err(|error| about_provider("used", &error))?;
        let mut answer = answer::read(&reply, "access_token");
        if let OAuthAnswer::Refused(error) = &mut answer
            && let Some(credentials) = &body.basic_credentials
        {
            // Core knows the client's secret, but not this spelling of it.
            answer::hide(error, credentials);
        }
        Ok(answer)
    }
}

#[async_trait]
impl OAuthProvider for HttpOAuthProvider {
    async fn discover(
        &self,
        server: &HttpEndpoint,
        resource_metadata_url: Option<&str>,
    ) -> Result<Discovery> {
        let session = self.session(server)?;
        let found = in_time(discovery::discover(&session, resource_metadata_url)).await;
        found.map_err(|error| about_provider("found", &error))
    }

    async fn register(
        &self,
        server: &HttpEndpoint,
        endpoint: &str,
        client_metadata: &Value,
    ) -> Result<Verdict> {
        let answer = self.request_registration(server, endpoint, client_metadata);
        answer::into_verdict(answer.await?)
    }

    fn authorization_url(
        &self,
        client: &OAuthClient<'_>,
        redirect_url: &str,
        scopes: &[String],
    ) -> Result<(String, Secret)> {
        requests::authorization_url(client, redirect_url, scopes)
    }

    async fn exchange(&self, client: &OAuthClient<'_>, grant: Grant) -> Result<Verdict> {
        answer::into_verdict(self.request_tokens(client, grant).await?)
    }

    async fn request_registration(
        &self,
        server: &HttpEndpoint,
        endpoint: &str,
        client_metadata: &Value,
    ) -> Result<OAuthAnswer> {
        let url = requests::endpoint(Some(endpoint), "registration_endpoint")?;
        let session = self.session(server)?;
        let body = Body::json(client_metadata);
        let reply = in_time(session.post(url, &body)).await;
        let reply = reply.map_err(|error| about_provider("used", &error))?;
        Ok(answer::read(&reply, "client_id"))
    }

    async fn request_tokens(&self, client: &OAuthClient<'_>, grant: Grant) -> Result<OAuthAnswer> {
        let answer = self.post_grant(client, &grant, BasicEncoding::Form).await?;
        if answer::refuses_client(&answer) && requests::basic_encoding_matters(client) {
            tracing::debug!("the provider refused the encoded secret, so it is sent as it is");
            return self.post_grant(client, &grant, BasicEncoding::Plain).await;
        }
        Ok(answer)
    }

    async fn check_authorization_page(
        &self,
        server: &HttpEndpoint,
        authorization_url: &str,
    ) -> Result<Option<OAuthError>> {
        let url = requests::endpoint(Some(authorization_url), "authorization_endpoint")?;
        let session = self.session(server)?;
        let reply = in_time(session.get_head(&url, "text/html, */*")).await?;
        Ok(answer::page_error(&reply))
    }
}

async fn in_time<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    match tokio::time::timeout(TIMEOUT, work).await {
        Ok(outcome) => outcome,
        Err(_) => {
            let message = format!("No answer arrived within {} s.", TIMEOUT.as_secs());
            Err(Error::new(ErrorKind::Timeout, message))
        }
    }
}

/// Says that the failure is the provider's, since its own message would read as the MCP server's.
fn about_provider(participle: &str, error: &Error) -> Error {
    let message = format!("Its OAuth provider cannot be {participle}. {error}");
    let explained = Error::new(error.kind(), message);
    match error.hint() {
        Some(hint) => explained.with_hint(hint),
        None => explained,
    }
}
