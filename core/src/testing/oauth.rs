use std::collections::HashSet;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{object, pass};
use crate::base::sync::Guarded;
use crate::ports::{
    Credentials, Discovery, Grant, HttpEndpoint, OAuthClient, OAuthProvider, Verdict,
};
use crate::{Error, ErrorKind, Result, Secret};

/// An authorization server whose tokens `access-N` last an hour, and whose refresh tokens work once.
#[derive(Default)]
pub struct FakeProvider(pub Guarded<ProviderState>);

#[derive(Default)]
pub struct ProviderState {
    pub is_down: bool,
    pub lacks_registration: bool,
    pub refresh_tokens: HashSet<String>,
    pub refreshes: usize,
    issued: usize,
    logins: usize,
}

#[async_trait]
impl OAuthProvider for FakeProvider {
    async fn discover(
        &self,
        _server: &HttpEndpoint,
        _resource_metadata_url: Option<&str>,
    ) -> Result<Discovery> {
        let registration =
            (!self.0.lock().lacks_registration).then_some("https://auth.example/register");
        Ok(Discovery {
            authorization_server_url: "https://auth.example".into(),
            authorization_server_metadata: json!({"issuer": "https://auth.example", "registration_endpoint": registration}),
            suggested_scopes: vec!["read".into()],
            ..Discovery::default()
        })
    }

    async fn register(
        &self,
        _server: &HttpEndpoint,
        _endpoint: &str,
        _metadata: &Value,
    ) -> Result<Verdict> {
        Ok(Verdict::Granted(Credentials(object(
            json!({"client_id": "registered"}),
        ))))
    }

    fn authorization_url(
        &self,
        client: &OAuthClient<'_>,
        _: &str,
        scopes: &[String],
    ) -> Result<(String, Secret)> {
        let mut state = self.0.lock();
        state.logins += 1;
        let query = format!(
            "client_id={}&scope={}&state={}",
            client.id,
            scopes.join("+"),
            state.logins
        );
        Ok((
            format!("https://auth.example/authorize?{query}"),
            Secret::new(format!("verifier-{}", state.logins)),
        ))
    }

    async fn exchange(&self, _client: &OAuthClient<'_>, grant: Grant) -> Result<Verdict> {
        pass(10).await;
        let mut state = self.0.lock();
        let is_valid = match grant {
            _ if state.is_down => {
                return Err(Error::new(ErrorKind::Unavailable, "The provider is down."));
            }
            Grant::Code { code, .. } => code.expose() == "good",
            Grant::Refresh(token) => {
                state.refreshes += 1;
                state.refresh_tokens.remove(token.expose())
            }
        };
        if !is_valid {
            return Ok(Verdict::Refused("invalid_grant".into()));
        }
        state.issued += 1;
        let (access, refresh) = (
            format!("access-{}", state.issued),
            format!("refresh-{}", state.issued),
        );
        state.refresh_tokens.insert(refresh.clone());
        let tokens = json!({"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": 3600});
        Ok(Verdict::Granted(Credentials(object(tokens))))
    }
}
