//! OpenClaw's auth profiles, which a second program can read and not refresh.

use serde_json::Value;

use crate::ports::Ports;
use crate::{Error, ErrorKind, Result, Secret};

/// OpenClaw itself stops using a profile's token this long before it expires.
const EXPIRY_MARGIN_MS: f64 = 300_000.0;
/// Stands in for the token while OpenClaw refreshes it.
const REFRESH_FENCE: &str = "openclaw-oauth-refresh-fence:";

pub(super) async fn access_token(ports: &Ports, id: &str) -> Result<Secret> {
    if let Some(source) = &ports.token_source {
        let token = source
            .access_token(id)
            .await
            .map_err(|error| error.map_message(crate::base::text::without_secrets))?;
        return Some(token)
            .filter(|token| !token.expose().trim().is_empty())
            .ok_or_else(|| unusable(id, "has no token"));
    }
    let profile = ports
        .credentials()?
        .auth_profile(id)
        .await?
        .ok_or_else(|| unusable(id, "does not exist"))?;
    let profile = Value::from(profile.0);
    let is_fresh = profile["expires"]
        .as_f64()
        .is_some_and(|time| time > ports.clock.now_ms() as f64 + EXPIRY_MARGIN_MS);
    match profile["access"]
        .as_str()
        .filter(|token| profile["type"] == "oauth" && !token.is_empty())
    {
        None => Err(unusable(id, "is not an OAuth login")),
        Some(token) if token.starts_with(REFRESH_FENCE) => Err(unusable(id, "is being refreshed")),
        Some(_) if !is_fresh => Err(unusable(id, "has expired, or will within five minutes")),
        Some(token) => Ok(Secret::new(token)),
    }
}

pub(super) fn unusable(id: &str, reason: &str) -> Error {
    Error::new(
        ErrorKind::Unauthorized,
        format!("The auth profile \"{id}\" {reason}."),
    )
    .with_hint("Only OpenClaw can refresh it: use it there, or run `openclaw models auth login`.")
}
