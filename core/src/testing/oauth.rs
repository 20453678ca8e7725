//! An authorization server in memory.

use std::collections::{HashSet, VecDeque};

use async_trait::async_trait;
use serde_json::{Value, json};
use url::Url;

use super::{object, pass};
use crate::base::sync::Guarded;
use crate::ports::{
    Credentials, Discovery, Grant, HttpEndpoint, OAuthAnswer, OAuthClient, OAuthError,
    OAuthProvider, Verdict,
};
use crate::{Error, ErrorKind, JsonObject, Result, Secret};

const PROVIDER_URL: &str = "https://auth.example";
/// The start of each id that a registration gives. Any other id counts as created by hand.
const REGISTERED: &str = "registered-";

/// It takes the code `good`. Its tokens `access-N` last an hour, and a refresh token works once.
#[derive(Default)]
pub struct FakeProvider {
    pub state: Guarded<ProviderState>,
}

/// What a test can arrange and inspect.
#[derive(Default)]
pub struct ProviderState {
    /// Makes token requests fail as they would without a network.
    pub is_down: bool,
    /// The URL under which the MCP server names its provider, if not the usual one.
    pub url: Option<String>,
    /// The MCP server's metadata. Null means that it publishes none.
    pub resource_metadata: Value,
    /// Fields that replace those of the provider's metadata.
    pub metadata_changes: JsonObject,
    /// Fields that replace those of each registration response.
    pub client_changes: JsonObject,
    /// Fields that replace those of each token response.
    pub token_changes: JsonObject,
    /// The answers to the next registrations and token requests.
    pub errors: VecDeque<OAuthError>,
    /// The registered clients that the provider still knows.
    pub clients: HashSet<String>,
    /// The refresh tokens that still work.
    pub refresh_tokens: HashSet<String>,
    /// The body of each registration request.
    pub registrations: Vec<Value>,
    /// The form of each token request, with `basic_secret` for a secret in the header.
    pub token_requests: Vec<Value>,
    issued: usize,
    logins: usize,
}

impl ProviderState {
    /// How many refreshes were asked for.
    pub fn refreshes(&self) -> usize {
        let is_refresh = |form: &&Value| form["grant_type"] == "refresh_token";
        self.token_requests.iter().filter(is_refresh).count()
    }

    fn knows(&self, client_id: &str) -> bool {
        !client_id.starts_with(REGISTERED) || self.clients.contains(client_id)
    }

    fn issue_tokens(&mut self) -> OAuthAnswer {
        self.issued += 1;
        let refresh_token = format!("refresh-{}", self.issued);
        self.refresh_tokens.insert(refresh_token.clone());
        let mut tokens = object(json!({
            "access_token": format!("access-{}", self.issued),
            "refresh_token": refresh_token,
            "token_type": "Bearer",
            "expires_in": 3600,
        }));
        tokens.extend(self.token_changes.clone());
        OAuthAnswer::Granted(Credentials(tokens))
    }
}

fn refused(code: &str) -> OAuthAnswer {
    OAuthAnswer::Refused(OAuthError {
        status: Some(400),
        code: Some(code.into()),
        description: Some("It was refused".into()),
    })
}

fn into_verdict(answer: OAuthAnswer) -> Result<Verdict> {
    match answer {
        OAuthAnswer::Granted(response) => Ok(Verdict::Granted(response)),
        OAuthAnswer::Refused(error) => match &error.code {
            Some(code) if !error.is_temporary() => Ok(Verdict::Refused(code.clone())),
            _ => Err(down()),
        },
    }
}

fn down() -> Error {
    Error::new(ErrorKind::Unavailable, "The provider is down.")
}

fn form_of(client: &OAuthClient<'_>, grant: &Grant) -> Value {
    let grant_type = match grant {
        Grant::Code { .. } => "authorization_code",
        Grant::Refresh(_) => "refresh_token",
    };
    let mut form = json!({"grant_type": grant_type, "client_id": client.id});
    if !client.omits_resource {
        form["resource"] = client.resource.expose().into();
    }
    match &client.secret {
        Some(secret) if client.posts_secret => form["client_secret"] = secret.expose().into(),
        Some(secret) => form["basic_secret"] = secret.expose().into(),
        None => {}
    }
    form
}

#[async_trait]
impl OAuthProvider for FakeProvider {
    async fn discover(
        &self,
        _server: &HttpEndpoint,
        _resource_metadata_url: Option<&str>,
    ) -> Result<Discovery> {
        let state = self.state.lock();
        let url = state.url.as_deref().unwrap_or(PROVIDER_URL);
        let mut metadata = object(json!({
            "issuer": url,
            "registration_endpoint": format!("{url}/register"),
        }));
        metadata.extend(state.metadata_changes.clone());
        Ok(Discovery {
            authorization_server_url: url.into(),
            resource_metadata: state.resource_metadata.clone(),
            authorization_server_metadata: metadata.into(),
            suggested_scopes: vec!["read".into()],
        })
    }

    async fn register(
        &self,
        server: &HttpEndpoint,
        endpoint: &str,
        metadata: &Value,
    ) -> Result<Verdict> {
        let answer = self.request_registration(server, endpoint, metadata);
        into_verdict(answer.await?)
    }

    fn authorization_url(
        &self,
        client: &OAuthClient<'_>,
        redirect_url: &str,
        scopes: &[String],
    ) -> Result<(String, Secret)> {
        let mut state = self.state.lock();
        state.logins += 1;
        let mut query = vec![
            ("client_id", client.id.clone()),
            ("redirect_uri", redirect_url.into()),
            ("scope", scopes.join(" ")),
            ("state", state.logins.to_string()),
        ];
        if !client.omits_resource {
            query.push(("resource", client.resource.expose().into()));
        }
        let page = format!("{}/authorize", client.discovery.authorization_server_url);
        let url = Url::parse_with_params(&page, query).unwrap();
        let verifier = Secret::new(format!("verifier-{}", state.logins));
        Ok((url.into(), verifier))
    }

    async fn exchange(&self, client: &OAuthClient<'_>, grant: Grant) -> Result<Verdict> {
        into_verdict(self.request_tokens(client, grant).await?)
    }

    async fn request_registration(
        &self,
        _server: &HttpEndpoint,
        _endpoint: &str,
        metadata: &Value,
    ) -> Result<OAuthAnswer> {
        let mut state = self.state.lock();
        state.registrations.push(metadata.clone());
        if let Some(error) = state.errors.pop_front() {
            return Ok(OAuthAnswer::Refused(error));
        }
        if metadata["redirect_uris"][0].is_null() {
            return Ok(refused("invalid_redirect_uri"));
        }
        let id = format!("{REGISTERED}{}", state.registrations.len());
        state.clients.insert(id.clone());
        let mut client = object(json!({"client_id": id}));
        client.extend(state.client_changes.clone());
        Ok(OAuthAnswer::Granted(Credentials(client)))
    }

    async fn request_tokens(&self, client: &OAuthClient<'_>, grant: Grant) -> Result<OAuthAnswer> {
        // The delay lets racing callers overlap.
        pass(10).await;
        let mut state = self.state.lock();
        if state.is_down {
            return Err(down());
        }
        state.token_requests.push(form_of(client, &grant));
        if let Some(error) = state.errors.pop_front() {
            return Ok(OAuthAnswer::Refused(error));
        }
        if !state.knows(&client.id) {
            return Ok(refused("invalid_client"));
        }
        let is_valid = match grant {
            Grant::Code { code, .. } => code.expose() == "good",
            Grant::Refresh(token) => state.refresh_tokens.remove(token.expose()),
        };
        if !is_valid {
            return Ok(refused("invalid_grant"));
        }
        Ok(state.issue_tokens())
    }

    async fn check_authorization_page(
        &self,
        _server: &HttpEndpoint,
        authorization_url: &str,
    ) -> Result<Option<OAuthError>> {
        let url = Url::parse(authorization_url).unwrap();
        let client = url.query_pairs().find(|(name, _)| name == "client_id");
        let (_, client_id) = client.unwrap();
        if self.state.lock().knows(&client_id) {
            return Ok(None);
        }
        Ok(Some(OAuthError {
            status: Some(400),
            ..OAuthError::default()
        }))
    }
}

#[cfg(test)]
#[tokio::test(start_paused = true)]
async fn honours_the_oauth_provider_contract() {
    let provider = FakeProvider::default();
    let approve = async |_url: &str| "good".to_owned();
    super::contract::oauth_provider(&provider, "https://docs.example/mcp", approve).await;
}
