//! OpenClaw's auth profiles, which a second program can read and not refresh.

use serde::Deserialize;

use super::lenient;
use crate::base::text::without_secrets;
use crate::ports::{Credentials, Ports, TokenSource};
use crate::{Error, ErrorKind, Result, Secret};

/// OpenClaw itself stops using a profile's token this long before it expires.
const EXPIRY_MARGIN_MS: f64 = 300_000.0;
/// OpenClaw stores a text with this prefix in place of the token while it refreshes it.
const REFRESH_IN_PROGRESS: &str = "openclaw-oauth-refresh-fence:";

/// The one type of profile that can supply a token.
#[derive(Deserialize)]
#[serde(tag = "type")]
enum Profile {
    #[serde(rename = "oauth")]
    OAuth {
        #[serde(deserialize_with = "lenient::required_text")]
        access: String,
        /// In milliseconds since 1970.
        #[serde(default, deserialize_with = "lenient::or_default")]
        expires: Option<f64>,
    },
}

/// The profile's token, from the embedding host if it supplies them, and otherwise from the store.
pub(super) async fn access_token(ports: &Ports, id: &str) -> Result<Secret> {
    match &ports.token_source {
        Some(source) => token_from_host(source.as_ref(), id).await,
        None => stored_token(ports, id).await,
    }
}

async fn token_from_host(source: &dyn TokenSource, id: &str) -> Result<Secret> {
    match source.access_token(id).await {
        Ok(token) if token.expose().trim().is_empty() => Err(unusable(id, "has no token")),
        Ok(token) => Ok(token),
        Err(error) => Err(error.map_message(without_secrets)),
    }
}

async fn stored_token(ports: &Ports, id: &str) -> Result<Secret> {
    let Some(Credentials(fields)) = ports.credentials()?.auth_profile(id).await? else {
        return Err(unusable(id, "does not exist"));
    };
    let Ok(Profile::OAuth { access, expires }) = serde_json::from_value(fields.into()) else {
        return Err(unusable(id, "is not an OAuth login"));
    };
    if access.starts_with(REFRESH_IN_PROGRESS) {
        return Err(unusable(id, "is being refreshed"));
    }
    let needed_until = ports.clock.now_ms() as f64 + EXPIRY_MARGIN_MS;
    if expires.is_none_or(|time| time <= needed_until) {
        return Err(unusable(id, "has expired, or will within five minutes"));
    }
    Ok(Secret::new(access))
}

/// The error for a profile. `reason` follows its name.
pub(super) fn unusable(id: &str, reason: &str) -> Error {
    let message = format!("The auth profile \"{id}\" {reason}.");
    let hint = "Only OpenClaw can refresh it: use it there, or run `openclaw models auth login`.";
    Error::new(ErrorKind::Unauthorized, message).with_hint(hint)
}
