//! Talks to authorization servers: discovery through rmcp, PKCE and token calls through `oauth2`.

mod discovery;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use oauth2::basic::{
    BasicErrorResponse, BasicRevocationErrorResponse, BasicTokenIntrospectionResponse,
};
use oauth2::{
    AuthType, AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointNotSet,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RefreshToken, Scope, StandardRevocableToken,
    TokenUrl,
};
use openclaw_mcp_core::ports::{
    Credentials, Discovery, Grant, HttpEndpoint, OAuthClient, OAuthProvider, Verdict,
};
use openclaw_mcp_core::sync::Guarded;
use openclaw_mcp_core::text::excerpt;
use openclaw_mcp_core::{Error, ErrorKind, JsonObject, Result, Secret};
use rmcp::transport::auth::OAuthTokenResponse;
use serde_json::Value;
use url::Url;

use crate::http::{self as web, HttpClients};

/// Well within the time for which others wait for the lease.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_RESPONSE_BYTES: usize = 1 << 20;

type Client = oauth2::Client<
    BasicErrorResponse,
    OAuthTokenResponse,
    BasicTokenIntrospectionResponse,
    StandardRevocableToken,
    BasicRevocationErrorResponse,
    EndpointNotSet,
    EndpointNotSet,
>;

pub(crate) struct HttpOAuthProvider(pub Arc<HttpClients>);

fn about_provider(error: Error) -> Error {
    Error::new(
        error.kind(),
        format!("Its OAuth provider cannot be used. {}", error.with_advice()),
    )
}

/// A URL that the provider named. It may be opened in a browser, so it has to be a web address.
fn endpoint(url: Option<&str>, name: &str) -> Result<Url> {
    let url = url
        .and_then(|url| Url::parse(url).ok())
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| {
        Error::new(
            ErrorKind::Protocol,
            format!("Its OAuth provider names no usable {name}."),
        )
    })
}

fn discovered_endpoint(client: &OAuthClient<'_>, name: &str) -> Result<Url> {
    endpoint(
        client.discovery.authorization_server_metadata[name].as_str(),
        name,
    )
}

fn redirect(url: &str) -> Result<RedirectUrl> {
    RedirectUrl::new(url.into()).map_err(|cause| {
        Error::new(
            ErrorKind::InvalidInput,
            format!("The redirect URL is invalid: {cause}."),
        )
    })
}

fn oauth2_client(client: &OAuthClient<'_>) -> Client {
    let base =
        Client::new(ClientId::new(client.id.clone())).set_auth_type(if client.posts_secret {
            AuthType::RequestBody
        } else {
            AuthType::BasicAuth
        });
    client.secret.iter().fold(base, |base, secret| {
        base.set_client_secret(ClientSecret::new(secret.expose().into()))
    })
}

impl HttpOAuthProvider {
    /// Sends a request whose answer is a grant if it has the field `granted`. A refusal may come under any status.
    async fn ask(
        &self,
        server: &HttpEndpoint,
        request: oauth2::HttpRequest,
        granted: &str,
    ) -> Result<Verdict> {
        let mut request = reqwest::Request::try_from(request).map_err(web::failure)?;
        *request.timeout_mut() = Some(REQUEST_TIMEOUT);
        let is_secure = request.url().scheme() == "https";
        if !is_secure && web::url_of(server)?.scheme() == "https" {
            return Err(Error::new(
                ErrorKind::Forbidden,
                "It names an endpoint without TLS.",
            ));
        }
        let (client, again) = (
            self.0.client(Some(&server.tls), is_secure).await?,
            request.try_clone(),
        );
        let mut response = client.execute(request).await.map_err(web::failure)?;
        let moved = web::location(&response).filter(|to| {
            matches!(response.status().as_u16(), 307 | 308)
                && to.origin() == response.url().origin()
        });
        if let Some((to, mut again)) = moved.zip(again) {
            *again.url_mut() = to;
            response = client.execute(again).await.map_err(web::failure)?;
        }
        let status = response.status();
        let body = web::body(response, MAX_RESPONSE_BYTES)
            .await?
            .unwrap_or_default();
        let fields: JsonObject = serde_json::from_slice(&body).unwrap_or_default();
        let code = fields
            .get("error")
            .and_then(|error| error.get("code").unwrap_or(error).as_str())
            .filter(|code| !matches!(*code, "server_error" | "temporarily_unavailable"));
        match code {
            _ if status.is_success() && fields.get(granted).is_some_and(Value::is_string) => {
                Ok(Verdict::Granted(Credentials(fields)))
            }
            Some(code) if !status.is_server_error() && !matches!(status.as_u16(), 408 | 429) => {
                Ok(Verdict::Refused(excerpt(code, 60)))
            }
            None if matches!(status.as_u16(), 400 | 401 | 403) && granted == "client_id" => {
                Ok(Verdict::Refused(status.to_string()))
            }
            _ => Err(Error::new(
                ErrorKind::Unavailable,
                format!("It answered with HTTP status {status}, and no {granted}."),
            )
            .with_hint("If that goes on, log in again.")),
        }
    }
}

#[async_trait]
impl OAuthProvider for HttpOAuthProvider {
    async fn discover(
        &self,
        server: &HttpEndpoint,
        resource_metadata_url: Option<&str>,
    ) -> Result<Discovery> {
        let client = self.0.client(Some(&server.tls), true).await?;
        let search = tokio::time::timeout(
            REQUEST_TIMEOUT,
            discovery::discover(client, server, resource_metadata_url),
        )
        .await;
        search.unwrap_or_else(|_| {
            Err(Error::new(
                ErrorKind::Timeout,
                "Its OAuth metadata did not arrive in time.",
            ))
        })
    }

    async fn register(
        &self,
        server: &HttpEndpoint,
        url: &str,
        client_metadata: &Value,
    ) -> Result<Verdict> {
        let request = http::Request::post(endpoint(Some(url), "registration_endpoint")?.as_str());
        let request = request
            .header("content-type", "application/json")
            .header("accept", "application/json")
            .body(client_metadata.to_string().into_bytes());
        let request = request.map_err(|cause| {
            Error::new(
                ErrorKind::Protocol,
                format!("The registration cannot be sent: {cause}."),
            )
        })?;
        self.ask(server, request, "client_id")
            .await
            .map_err(about_provider)
    }

    fn authorization_url(
        &self,
        client: &OAuthClient<'_>,
        redirect_url: &str,
        scopes: &[String],
    ) -> Result<(String, Secret)> {
        let methods =
            client.discovery.authorization_server_metadata["code_challenge_methods_supported"]
                .as_array();
        if methods.is_some_and(|all| !all.contains(&"S256".into())) {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "Its OAuth provider does not offer PKCE with S256.",
            ));
        }
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let oauth2 = oauth2_client(client)
            .set_auth_uri(AuthUrl::from_url(discovered_endpoint(
                client,
                "authorization_endpoint",
            )?))
            .set_redirect_uri(redirect(redirect_url)?);
        let mut request = oauth2
            .authorize_url(|| CsrfToken::new(uuid::Uuid::new_v4().to_string()))
            .set_pkce_challenge(challenge);
        request = request
            .add_scopes(scopes.iter().cloned().map(Scope::new))
            .add_extra_param("resource", client.resource.expose());
        // OpenID Connect grants a refresh token only after a fresh consent.
        if scopes.iter().any(|scope| scope == "offline_access") {
            request = request.add_extra_param("prompt", "consent");
        }
        Ok((request.url().0.into(), Secret::new(verifier.into_secret())))
    }

    async fn exchange(&self, client: &OAuthClient<'_>, grant: Grant) -> Result<Verdict> {
        let oauth2 = oauth2_client(client).set_token_uri(TokenUrl::from_url(discovered_endpoint(
            client,
            "token_endpoint",
        )?));
        // `oauth2` builds the request. The response is read here, since it is stored whole, and real ones are untidy.
        let built = Guarded::new(None);
        let capture = |request: oauth2::HttpRequest| {
            *built.lock() = Some(request);
            Err::<oauth2::HttpResponse, _>(std::fmt::Error)
        };
        let resource = client.resource.expose();
        let _ = match grant {
            Grant::Code {
                code,
                verifier,
                redirect_url,
            } => oauth2
                .exchange_code(AuthorizationCode::new(code.expose().into()))
                .set_pkce_verifier(PkceCodeVerifier::new(verifier.expose().into()))
                .set_redirect_uri(std::borrow::Cow::Owned(redirect(&redirect_url)?))
                .add_extra_param("resource", resource)
                .request(&capture),
            Grant::Refresh(token) => oauth2
                .exchange_refresh_token(&RefreshToken::new(token.expose().into()))
                .add_extra_param("resource", resource)
                .request(&capture),
        };
        let request = built
            .lock()
            .take()
            .ok_or_else(|| Error::new(ErrorKind::Protocol, "The token request cannot be built."))?;
        let mut verdict = self
            .ask(client.server, request, "access_token")
            .await
            .map_err(about_provider)?;
        if let Verdict::Granted(Credentials(tokens)) = &mut verdict {
            tidy(tokens);
        }
        Ok(verdict)
    }
}

/// Gives the standard fields the types that OpenClaw insists on.
fn tidy(tokens: &mut JsonObject) {
    if let Some(seconds) = tokens
        .get("expires_in")
        .and_then(Value::as_str)
        .and_then(|text| text.trim().parse::<u64>().ok())
    {
        tokens["expires_in"] = seconds.into();
    }
    tokens.retain(|field, value| match field.as_str() {
        "expires_in" => value.is_number(),
        "token_type" | "refresh_token" | "scope" | "id_token" => {
            value.as_str().is_some_and(|text| !text.is_empty())
        }
        _ => true,
    });
    tokens.entry("token_type").or_insert("Bearer".into());
}
