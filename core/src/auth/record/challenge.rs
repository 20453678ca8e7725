//! What a record keeps of a server's challenges, for the next login.

use serde::{Deserialize, Serialize};
use url::Url;

use super::Record;
use crate::JsonObject;
use crate::auth::lenient;
use crate::ports::Challenge;

/// How much scope a server's challenges can add to the next login.
const MAX_WANTED_SCOPE_BYTES: usize = 4096;

/// What a server said when it last refused a token.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct StoredChallenge {
    /// Blocks the token in both programs until a login replaces it.
    #[serde(deserialize_with = "lenient::or_default")]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    requires_authorization: bool,
    #[serde(deserialize_with = "lenient::text")]
    #[serde(skip_serializing_if = "Option::is_none")]
    scope: Option<String>,
    #[serde(deserialize_with = "lenient::text")]
    #[serde(skip_serializing_if = "Option::is_none")]
    resource_metadata_url: Option<String>,
    #[serde(flatten)]
    other: JsonObject,
}

impl Record {
    pub fn requires_authorization(&self) -> bool {
        let challenge = self.pending_authorization_challenge.as_ref();
        challenge.is_some_and(|challenge| challenge.requires_authorization)
    }

    /// Blocks the token until a login replaces it, and keeps what that login should ask for.
    pub fn require_authorization(&mut self, challenge: &Challenge) {
        let stored = self.pending_authorization_challenge.get_or_insert_default();
        stored.requires_authorization = true;
        if let Some(scope) = &challenge.scope
            && !scope.trim().is_empty()
        {
            stored.scope = Some(scope.clone());
        }
        if let Some(url) = &challenge.resource_metadata_url
            && Url::parse(url).is_ok()
        {
            stored.resource_metadata_url = Some(url.clone());
        }
    }

    pub fn resource_metadata_url(&self) -> Option<&str> {
        if let Some(challenge) = &self.pending_authorization_challenge
            && let Some(url) = &challenge.resource_metadata_url
        {
            return Some(url);
        }
        let discovery = self.discovery_state.as_ref()?;
        discovery.resource_metadata_url.as_deref()
    }

    /// Whether a request has lacked scope since the last login.
    pub fn lacks_scope(&self) -> bool {
        let own = self.openclaw_mcp.as_ref();
        own.is_some_and(|own| own.wanted_scopes.is_some())
    }

    /// The scopes that challenges have named, to either program.
    pub fn wanted_scopes(&self) -> Vec<String> {
        let mut scopes = Vec::new();
        if let Some(challenge) = &self.pending_authorization_challenge
            && let Some(scope) = &challenge.scope
        {
            scopes.extend(scope.split_whitespace().map(String::from));
        }
        if let Some(own) = &self.openclaw_mcp {
            scopes.extend(own.wanted_scopes.iter().flatten().cloned());
        }
        scopes
    }

    /// Keeps the scopes for the next login. A refresh in either program leaves them in place.
    pub fn want_scopes(&mut self, scope: &str) {
        let wanted = self.own_fields().wanted_scopes.get_or_insert_default();
        let mut bytes: usize = wanted.iter().map(String::len).sum();
        for name in scope.split_whitespace() {
            if wanted.contains(name) {
                continue;
            }
            bytes += name.len();
            if bytes > MAX_WANTED_SCOPE_BYTES {
                tracing::warn!("a server asks for more scopes than are remembered");
                break;
            }
            wanted.insert(name.into());
        }
    }

    pub fn forget_wanted_scopes(&mut self) {
        if let Some(challenge) = &mut self.pending_authorization_challenge {
            challenge.scope = None;
        }
        if let Some(own) = &mut self.openclaw_mcp {
            own.wanted_scopes = None;
        }
    }
}
