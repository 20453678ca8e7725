//! A record's tokens: when they expire, and what they were asked for with.

use url::Url;

use super::Record;
use crate::Secret;
use crate::auth::provider::{is_same_issuer, resource_in};
use crate::auth::token_set::{TokenRequest, TokenSet};
use crate::base::digest::PartsDigest;

/// A token that expires this soon is refreshed first.
const EXPIRY_MARGIN_MS: u64 = 30_000;

impl Record {
    pub fn access_token(&self) -> Option<Secret> {
        let tokens = self.tokens.as_ref()?;
        Some(Secret::new(&tokens.access_token))
    }

    /// A refresh token goes only to the provider that issued it.
    pub fn refresh_token(&self) -> Option<Secret> {
        if let Some(issuer) = &self.tokens_authorization_server_url
            && let Some(discovery) = &self.discovery_state
            && !is_same_issuer(issuer, &discovery.authorization_server_url)
        {
            return None;
        }
        let token = self.tokens.as_ref()?.refresh_token.as_ref()?;
        Some(Secret::new(token))
    }

    /// Tells this login from any other, and gives no token away.
    ///
    /// A login has no id, so its first long-lived token stands for it.
    pub fn login_digest(&self) -> Option<String> {
        let tokens = self.tokens.as_ref()?;
        if let Some(request) = &tokens.request
            && request.login.is_some()
        {
            return request.login.clone();
        }
        let mut digest = PartsDigest::default();
        digest.add(
            tokens
                .refresh_token
                .as_ref()
                .unwrap_or(&tokens.access_token),
        );
        Some(digest.finish())
    }

    /// The scopes that were granted, separated by spaces.
    pub fn granted_scope(&self) -> Option<&str> {
        self.tokens.as_ref()?.scope.as_deref()
    }

    pub fn expires_at(&self) -> Option<u64> {
        // OpenClaw stores the time of the login as the expiry of such a token.
        if self.tokens.as_ref()?.never_expires() {
            return None;
        }
        let time = self.token_expires_at.as_ref()?.as_f64()?;
        Some(time as u64)
    }

    pub fn has_expired(&self, now_ms: u64) -> bool {
        self.expires_at().is_some_and(|time| time <= now_ms)
    }

    /// Whether a refresh is due. A token that lives under a minute is due after half of its life.
    pub fn is_due(&self, now_ms: u64) -> bool {
        let margin = match self.tokens.as_ref().and_then(TokenSet::lifetime_ms) {
            Some(lifetime) => EXPIRY_MARGIN_MS.min(lifetime / 2),
            None => EXPIRY_MARGIN_MS,
        };
        self.has_expired(now_ms + margin)
    }

    /// The values of `resource` that the login may have used, the likeliest first.
    ///
    /// `None` stands for a request without the parameter.
    pub fn login_resources(&self) -> Vec<Option<String>> {
        if let Some(tokens) = &self.tokens
            && let Some(request) = &tokens.request
        {
            return vec![request.resource.clone()];
        }
        let discovery = self.discovery_state.as_ref();
        let named = discovery.and_then(|known| resource_in(&known.resource_metadata));
        let mut resources = Vec::new();
        // OpenClaw sends no resource for a server that publishes no metadata.
        if named.is_none() || self.login_settings().no_resource {
            resources.push(None);
        }
        if let Some(named) = named {
            // OpenClaw 2026.9.6 sends the parsed URL, which adds a slash to a bare origin.
            if let Ok(parsed) = Url::parse(named) {
                resources.push(Some(parsed.into()));
            }
            // Newer releases of its SDK send the text as it is, and so does openclaw-mcp 0.1.0.
            resources.push(Some(named.into()));
        }
        resources.dedup();
        resources
    }

    /// Makes a change that must not alter which resource the present tokens are refreshed for.
    pub(super) fn change_keeping_resource(&mut self, change: impl FnOnce(&mut Self)) {
        let is_known = self.discovery_state.as_ref().is_some_and(|known| {
            !known.resource_metadata.is_null() || !known.authorization_server_metadata.is_null()
        });
        let before = self.login_resources();
        change(self);
        if is_known && before != self.login_resources() {
            let resource = before.into_iter().next().flatten();
            self.save_token_request(TokenRequest::for_resource(resource));
        }
    }

    fn save_token_request(&mut self, request: TokenRequest) {
        if let Some(tokens) = &mut self.tokens {
            tokens.request = Some(request);
            // This writes the version, which covers the request too.
            self.own_fields();
        }
    }

    /// Saves the tokens that the record's client has just got from the record's provider.
    pub fn save_tokens(&mut self, mut tokens: TokenSet, request: TokenRequest, now_ms: u64) {
        tokens.token_type.get_or_insert_with(|| "Bearer".into());
        self.token_expires_at = tokens
            .lifetime_ms()
            .map(|lifetime| now_ms.saturating_add(lifetime).into());
        self.tokens_authorization_server_url = self.provider_url().map(Into::into);
        self.tokens = Some(tokens);
        self.save_token_request(request);
        self.credential_state = None;
        self.pending_authorization_challenge = None;
        if let Some(client) = self.client_information.clone() {
            self.accept_client(&client);
        }
    }

    pub fn forget_tokens(&mut self) {
        self.tokens = None;
        self.token_expires_at = None;
        self.tokens_authorization_server_url = None;
    }
}
