//! The keys under which OpenClaw stores a server's logins.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::base::text::safe_server_name;
use crate::ports::HttpEndpoint;

/// The chat user on whose behalf a server with `oauth.identity: "per-requester"` is used.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Requester {
    /// The channel, such as `telegram`.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub channel: String,
    /// The Gateway's account on that channel.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub account_id: String,
    /// The user's id there.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub sender_id: String,
}

/// The first 16 hex digits of the hash of the parts, joined by NUL.
fn digest(parts: &[&str]) -> String {
    let hash = Sha256::digest(parts.join("\0"));
    hex::encode(&hash[..8])
}

/// The key of a server's shared login.
///
/// The URL is part of the key, so that tokens never follow a name to another host.
pub(super) fn shared_key(name: &str, server: &HttpEndpoint) -> String {
    let digest = digest(&[name, server.url.expose()]);
    format!("{}-{digest}", safe_server_name(name))
}

/// The start of the keys of all requesters' logins to a server.
pub(super) fn requester_prefix(shared_key: &str) -> String {
    format!("{shared_key}-r-")
}

/// The key of one requester's login, or `None` if the requester does not name one user.
pub(super) fn requester_key(shared_key: &str, requester: &Requester) -> Option<String> {
    let parts = [
        requester.channel.as_str(),
        &requester.account_id,
        &requester.sender_id,
    ];
    // A NUL within a part would let one requester spell another's key.
    let has_nul = parts.iter().any(|part| part.contains('\0'));
    if has_nul || requester.sender_id.trim().is_empty() {
        return None;
    }
    Some(requester_prefix(shared_key) + &digest(&parts))
}
