//! A record's client, and the provider that it belongs to.

use super::Record;
use crate::auth::client::ClientInformation;
use crate::auth::provider::{DiscoveryState, is_same_issuer};
use crate::ports::Discovery;

impl Record {
    /// The provider that the record's client belongs to.
    pub(super) fn provider_url(&self) -> Option<&str> {
        match &self.discovery_state {
            Some(known) => Some(&known.authorization_server_url),
            None => self.tokens_authorization_server_url.as_deref(),
        }
    }

    /// `None` if the provider's metadata has to be fetched again.
    pub fn discovery(&self) -> Option<Discovery> {
        self.discovery_state.as_ref()?.to_discovery()
    }

    /// Whether the record's client and tokens came from another provider than the discovered one.
    pub fn has_other_provider_than(&self, discovery: &Discovery) -> bool {
        self.provider_url()
            .is_some_and(|known| !is_same_issuer(known, &discovery.authorization_server_url))
    }

    /// Whether the record may be from openclaw-mcp 0.1.0, which stored the provider's `issuer` in
    /// place of the URL that the server names. The two can differ by a trailing slash.
    pub fn may_misspell_provider(&self) -> bool {
        self.openclaw_mcp.is_none()
    }

    pub fn save_discovery(&mut self, discovery: &Discovery) {
        let url = &discovery.authorization_server_url;
        if self.tokens.is_some() {
            let issuer = self.tokens_authorization_server_url.clone();
            let issuer = issuer.or_else(|| self.provider_url().map(Into::into));
            // OpenClaw refreshes only while the two URLs are spelled alike.
            self.tokens_authorization_server_url = match issuer {
                Some(issuer) if is_same_issuer(&issuer, url) => Some(url.clone()),
                issuer => issuer,
            };
        }
        let mut state = DiscoveryState::new(discovery);
        if let Some(known) = &self.discovery_state {
            state.resource_metadata_url = known.resource_metadata_url.clone();
            state.other = known.other.clone();
        }
        self.change_keeping_resource(|record| record.discovery_state = Some(state));
        self.credential_state = None;
    }

    /// Notes that the provider does not know a client. One that the user gave cannot be replaced.
    pub fn refuse_client(&mut self, client: &ClientInformation) {
        if client.is_registered() {
            self.own_fields().refused_client_id = Some(client.client_id.clone());
        }
    }

    /// Takes back [`Self::refuse_client`].
    pub fn accept_client(&mut self, client: &ClientInformation) {
        if self.is_refused(client) {
            self.own_fields().refused_client_id = None;
        }
    }

    pub fn is_refused(&self, client: &ClientInformation) -> bool {
        let own = self.openclaw_mcp.as_ref();
        own.is_some_and(|own| own.refused_client_id.as_ref() == Some(&client.client_id))
    }

    /// Saves the client of a login that is beginning.
    ///
    /// Only the client that got the tokens can refresh them, so another waits for its own tokens.
    pub fn save_login_client(&mut self, client: ClientInformation) {
        let is_replacement = self
            .client_information
            .as_ref()
            .is_some_and(|working| *working != client);
        if is_replacement && self.refresh_token().is_some() {
            self.pending_client_information = Some(client);
        } else {
            self.client_information = Some(client);
            self.pending_client_information = None;
        }
    }
}
