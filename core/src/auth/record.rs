//! The stored state of one login, in OpenClaw's format. Unknown fields are kept.

use serde_json::{Value, json};

use crate::ports::{Challenge, Credentials, Discovery, Ports};
use crate::{Error, ErrorKind, Result, Secret};

/// A token that expires this soon is refreshed first.
const EXPIRY_MARGIN_MS: u64 = 30_000;
const TOKEN_FIELDS: [&str; 3] = ["tokens", "tokenExpiresAt", "tokensAuthorizationServerUrl"];
const LOGIN_FIELDS: [&str; 3] = ["codeVerifier", "lastAuthorizationUrl", "redirectUrl"];
/// Ours. OpenClaw keeps it, and does not read it.
const PENDING_CLIENT: &str = "pendingClientInformation";
const CHALLENGE: &str = "pendingAuthorizationChallenge";

/// Always an object.
#[derive(Clone, PartialEq)]
pub(super) struct Record(Value);

impl From<Record> for Credentials {
    fn from(record: Record) -> Self {
        Self(serde_json::from_value(record.0).unwrap_or_default())
    }
}

/// A login that waits for its code.
pub(super) struct Pending<'a> {
    pub verifier: &'a str,
    pub authorization_url: &'a str,
    pub redirect_url: &'a str,
}

impl Record {
    /// What logging out leaves. Unlike no record, it keeps a retired file from being imported again.
    pub(super) fn cleared() -> Self {
        Self(json!({"credentialState": "cleared"}))
    }

    pub(super) async fn read(ports: &Ports, key: &str) -> Result<Self> {
        Self::checked(ports.credentials()?.read(key).await?.unwrap_or_default())
    }

    /// Refuses what OpenClaw would refuse to read.
    pub(super) fn checked(credentials: Credentials) -> Result<Self> {
        let record = Self(credentials.0.into());
        let is_text = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
        let is_sound = |(field, value): (&String, &Value)| match field.as_str() {
            "tokens" => is_text(&value["access_token"]) && value["token_type"].is_string(),
            "tokenExpiresAt" => value.is_number() && record.has("tokens"),
            "clientInformation" => is_text(&value["client_id"]),
            "discoveryState" => is_text(&value["authorizationServerUrl"]),
            CHALLENGE => value.is_object(),
            field => !LOGIN_FIELDS.contains(&field) || is_text(value),
        };
        match record
            .0
            .as_object()
            .into_iter()
            .flatten()
            .find(|field| !is_sound(*field))
        {
            Some((field, _)) => Err(Error::new(
                ErrorKind::InvalidConfig,
                format!("The stored login has a damaged {field}."),
            )),
            None => Ok(record),
        }
    }

    pub(super) fn has(&self, field: &str) -> bool {
        !self.0[field].is_null()
    }

    /// Whether nobody ever logged in or out.
    pub(super) fn is_uninitialized(&self) -> bool {
        self.0 == json!({}) || self.0["credentialState"] == "uninitialized"
    }

    fn remove(&mut self, fields: &[&str]) {
        if let Some(all) = self.0.as_object_mut() {
            all.retain(|field, _| !fields.contains(&field.as_str()));
        }
    }

    pub(super) fn access_token(&self) -> Option<Secret> {
        self.0["tokens"]["access_token"].as_str().map(Secret::new)
    }

    /// A refresh token goes only to the server that issued it.
    pub(super) fn refresh_token(&self) -> Option<Secret> {
        let issuer = &self.0["tokensAuthorizationServerUrl"];
        let is_current =
            issuer.is_null() || *issuer == self.0["discoveryState"]["authorizationServerUrl"];
        self.0["tokens"]["refresh_token"]
            .as_str()
            .filter(|token| is_current && !token.is_empty())
            .map(Secret::new)
    }

    pub(super) fn expires_at(&self) -> Option<u64> {
        self.0["tokenExpiresAt"].as_f64().map(|time| time as u64)
    }

    /// Whether a refresh is due. A token that lives under a minute is due after half of its life, not from its start.
    pub(super) fn is_due(&self, now_ms: u64) -> bool {
        let half_life = self.0["tokens"]["expires_in"]
            .as_f64()
            .map_or(u64::MAX, |seconds| (seconds * 500.0) as u64);
        self.has_expired(now_ms + EXPIRY_MARGIN_MS.min(half_life))
    }

    pub(super) fn has_expired(&self, now_ms: u64) -> bool {
        self.expires_at().is_some_and(|time| time <= now_ms)
    }

    /// The scopes that were granted, if the server said.
    pub(super) fn granted_scope(&self) -> Option<&str> {
        self.0["tokens"]["scope"].as_str()
    }

    /// Saves a token response. Where it has no refresh token or scope, those of `kept` stay.
    pub(super) fn save_tokens(
        &mut self,
        response: Credentials,
        kept: &[(&str, Option<&str>)],
        now_ms: u64,
    ) {
        let mut tokens = response.0;
        tokens.retain(|_, value| !value.is_null());
        for (field, value) in kept
            .iter()
            .filter_map(|(field, value)| Some((*field, (*value)?)))
        {
            tokens.entry(field).or_insert(value.into());
        }
        self.remove(&["tokenExpiresAt", "credentialState", CHALLENGE]);
        if let Some(seconds) = tokens.get("expires_in").and_then(Value::as_f64) {
            self.0["tokenExpiresAt"] = now_ms
                .saturating_add((seconds.min(1e11) * 1000.0) as u64)
                .into();
        }
        self.0["tokens"] = tokens.into();
        self.0["tokensAuthorizationServerUrl"] =
            self.0["discoveryState"]["authorizationServerUrl"].clone();
    }

    pub(super) fn forget_tokens(&mut self) {
        self.remove(&TOKEN_FIELDS);
    }

    pub(super) fn client(&self) -> &Value {
        &self.0["clientInformation"]
    }

    pub(super) fn save_client(&mut self, mut client: Credentials) {
        client.0.retain(|_, value| !value.is_null());
        self.0["clientInformation"] = client.0.into();
    }

    /// Tokens can be refreshed only by the client that got them, so another waits until its own login is complete.
    pub(super) fn defer_client(&mut self, working: &Self) {
        self.remove(&[PENDING_CLIENT]);
        if self.refresh_token().is_some()
            && working.has("clientInformation")
            && self.client() != working.client()
        {
            self.0[PENDING_CLIENT] =
                std::mem::replace(&mut self.0["clientInformation"], working.client().clone());
        }
    }

    pub(super) fn with_deferred_client(&self) -> Self {
        let mut record = self.clone();
        if record.has(PENDING_CLIENT) {
            record.0["clientInformation"] = record.0[PENDING_CLIENT].take();
        }
        record.remove(&[PENDING_CLIENT]);
        record
    }

    /// Drops a client that can be registered again. One that the user gave lists no redirect URLs, and stays.
    pub(super) fn forget_registration(&mut self) {
        if self.client()["redirect_uris"].is_array() {
            self.remove(&["clientInformation"]);
        }
    }

    pub(super) fn discovery(&self) -> Option<Discovery> {
        serde_json::from_value(self.0["discoveryState"].clone()).ok()
    }

    /// A client belongs to one authorization server, and is dropped when that changes.
    pub(super) fn save_discovery(&mut self, discovery: &mut Discovery) {
        if let Some(known) = self.discovery().map(|known| known.authorization_server_url) {
            if known.trim_end_matches('/')
                == discovery.authorization_server_url.trim_end_matches('/')
            {
                discovery.authorization_server_url = known;
            } else {
                self.remove(&["clientInformation"]);
                if self.has("tokens") && !self.has("tokensAuthorizationServerUrl") {
                    self.0["tokensAuthorizationServerUrl"] = known.into();
                }
            }
        }
        self.remove(&["credentialState"]);
        self.0["discoveryState"] = json!(discovery);
    }

    pub(super) fn pending(&self) -> Option<Pending<'_>> {
        let [verifier, authorization_url, redirect_url] =
            LOGIN_FIELDS.map(|field| self.0[field].as_str());
        Some(Pending {
            verifier: verifier?,
            authorization_url: authorization_url?,
            redirect_url: redirect_url?,
        })
    }

    pub(super) fn save_pending(
        &mut self,
        Pending {
            verifier,
            authorization_url,
            redirect_url,
        }: Pending<'_>,
    ) {
        for (field, value) in
            LOGIN_FIELDS
                .into_iter()
                .zip([verifier, authorization_url, redirect_url])
        {
            self.0[field] = value.into();
        }
    }

    pub(super) fn forget_pending(&mut self) {
        self.remove(&LOGIN_FIELDS);
    }

    pub(super) fn requires_authorization(&self) -> bool {
        self.0[CHALLENGE]["requiresAuthorization"] == true
    }

    pub(super) fn challenged_scope(&self) -> Option<&str> {
        self.0[CHALLENGE]["scope"].as_str()
    }

    pub(super) fn resource_metadata_url(&self) -> Option<&str> {
        [CHALLENGE, "discoveryState"]
            .into_iter()
            .find_map(|field| self.0[field]["resourceMetadataUrl"].as_str())
    }

    /// Blocks the token until a login replaces it, and keeps what that login should ask for.
    pub(super) fn require_authorization(&mut self, challenge: &Challenge) {
        self.0[CHALLENGE]["requiresAuthorization"] = true.into();
        for (field, value) in [
            ("scope", &challenge.scope),
            ("resourceMetadataUrl", &challenge.resource_metadata_url),
        ] {
            if let Some(value) = value.as_deref().filter(|value| !value.trim().is_empty()) {
                self.0[CHALLENGE][field] = value.into();
            }
        }
    }
}
