//! The options of a login that are remembered for the next one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::LoginOptions;
use super::provider::is_same_issuer;
use crate::base::text::excerpt;
use crate::{Error, ErrorKind, Result};

const MAX_PARAMS: usize = 32;
/// The limit of one parameter's name and value together.
const MAX_PARAM_BYTES: usize = 4096;

/// Parameters that the protocol sets, or that would replace or divert what it sets.
const PROTOCOL_PARAMS: [&str; 15] = [
    "client_id",
    "client_secret",
    "code",
    "code_challenge",
    "code_challenge_method",
    "code_verifier",
    "grant_type",
    "redirect_uri",
    "request",
    "request_uri",
    "resource",
    "response_mode",
    "response_type",
    "scope",
    "state",
];

/// What a provider needs beyond the standard. It stays until the user logs out.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct LoginSettings {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trusted_issuer: Option<TrustedIssuer>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_resource: bool,
    /// More parameters for the authorization page.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub params: BTreeMap<String, String>,
}

/// The user's word that one provider may call itself by another URL.
///
/// It holds for that provider alone, so that no other can pose as the issuer later.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TrustedIssuer {
    pub issuer: String,
    pub authorization_server_url: String,
}

impl TrustedIssuer {
    pub(super) fn is_same(&self, other: &Self) -> bool {
        is_same_issuer(&self.issuer, &other.issuer)
            && is_same_issuer(
                &self.authorization_server_url,
                &other.authorization_server_url,
            )
    }
}

impl LoginSettings {
    /// Adds the options that need no knowledge of the provider.
    pub(super) fn add(&mut self, options: &LoginOptions) -> Result<()> {
        if options.no_resource {
            self.no_resource = true;
        }
        for (name, value) in options.params.iter().flatten() {
            let name = name.trim();
            check_param(name, value)?;
            if value.is_empty() {
                self.params.remove(name);
            } else {
                self.params.insert(name.into(), value.clone());
            }
        }
        if self.params.len() > MAX_PARAMS {
            let message = format!("A login can have at most {MAX_PARAMS} parameters.");
            return Err(Error::new(ErrorKind::LimitExceeded, message)
                .with_hint("An empty value removes one that is remembered."));
        }
        Ok(())
    }
}

fn check_param(name: &str, value: &str) -> Result<()> {
    if name.is_empty() {
        let message = "A parameter of the login has no name.";
        return Err(Error::invalid_input(message));
    }
    if name.len() + value.len() > MAX_PARAM_BYTES {
        let name = excerpt(name, 40);
        let message = format!("The parameter {name} is past the limit of {MAX_PARAM_BYTES} bytes.");
        return Err(Error::new(ErrorKind::LimitExceeded, message));
    }
    let name = name.to_ascii_lowercase();
    if !PROTOCOL_PARAMS.contains(&name.as_str()) {
        return Ok(());
    }
    let hint = match name.as_str() {
        "scope" => "Set oauth.scope in the server's definition instead.",
        "redirect_uri" => "Set oauth.redirectUrl in the server's definition instead.",
        _ => "Leave it out.",
    };
    let message = format!("The parameter {name} belongs to OAuth itself, and cannot be set.");
    Err(Error::invalid_input(message).with_hint(hint))
}
