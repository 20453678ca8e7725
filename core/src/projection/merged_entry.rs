//! Joins a projected entry with the entry of the same name that a client has already.

use serde_json::Value;

use super::profile::Profile;
use super::{MergedEntry, proxy_entry};
use crate::base::json::JsonObject;

/// The keys that say how a server is reached. The projection alone decides them.
///
/// What was left over from another server could send its secret to this one.
pub(super) const LINK_KEYS: &[&str] = &[
    "type",
    "transport",
    "transportType",
    "command",
    "executable",
    "args",
    "env",
    "environment",
    "env_vars",
    "cwd",
    "url",
    "httpUrl",
    "serverUrl",
    "baseUrl",
    "headers",
    "http_headers",
    "env_http_headers",
    "bearer_token_env_var",
    "bearerToken",
    "bearerTokenEnv",
];
/// The keys that a client refuses beside a `command`.
const REMOTE_KEYS: [&str; 4] = ["oauth", "oauth_resource", "scopes", "headersHelper"];
const TIMEOUT_KEYS: [&str; 6] = [
    "timeout",
    "startup_timeout_sec",
    "startup_timeout_ms",
    "tool_timeout_sec",
    "requestTimeoutMs",
    "connectionTimeoutMs",
];
/// With the timeouts, these are the limits. The user's stay unless the projection sets them.
const OTHER_LIMIT_KEYS: [&str; 12] = [
    "enabled",
    "disabled",
    "toolFilter",
    "includeTools",
    "excludeTools",
    "enabled_tools",
    "disabled_tools",
    "disabledTools",
    "allowedTools",
    "blockedTools",
    "default_tools_approval_mode",
    "supports_parallel_tool_calls",
];

/// The entry that results, and what became of the client's own keys.
pub(super) fn merge_entry(
    name: &str,
    own: &JsonObject,
    projected: &JsonObject,
    profile: &dyn Profile,
) -> (JsonObject, MergedEntry) {
    let mut report = MergedEntry {
        name: name.into(),
        changed: Vec::new(),
        kept: Vec::new(),
    };
    let mut entry = JsonObject::new();
    for (key, old) in own {
        let is_timeout = TIMEOUT_KEYS.contains(&key.as_str());
        let is_limit = is_timeout || OTHER_LIMIT_KEYS.contains(&key.as_str());
        let new = match projected.get(key) {
            // The proxy's timeouts are only what it needs at least.
            Some(new)
                if is_timeout && name == proxy_entry::ENTRY_NAME && old.as_f64() > new.as_f64() =>
            {
                report.kept.push(key.clone());
                Some(old)
            }
            Some(new) if is_same(old, new) => Some(old),
            Some(new) => Some(new),
            None if cannot_stay(key, projected) => None,
            None if is_limit => {
                if !is_switched_on(key, old) {
                    report.kept.push(key.clone());
                }
                Some(old)
            }
            None if profile.is_projected_key(key) => None,
            None => Some(old),
        };
        report.changed.extend(changed_keys(key, old, new));
        if let Some(new) = new {
            entry.insert(key.clone(), new.clone());
        }
    }
    for (key, new) in projected {
        entry.entry(key).or_insert_with(|| new.clone());
    }
    (entry, report)
}

/// A client may write `30` back as `30.0`.
fn is_same(old: &Value, new: &Value) -> bool {
    old == new || (old.is_number() && old.as_f64() == new.as_f64())
}

/// Whether the key only says that the entry is enabled, which it is without the key too.
pub(super) fn is_switched_on(key: &str, value: &Value) -> bool {
    (key == "enabled" && *value == true) || (key == "disabled" && *value == false)
}

/// Whether the client would refuse the key beside the projected ones.
fn cannot_stay(key: &str, projected: &JsonObject) -> bool {
    match key {
        "allowedTools" => projected.contains_key("blockedTools"),
        "blockedTools" => projected.contains_key("allowedTools"),
        _ => REMOTE_KEYS.contains(&key) && projected.contains_key("command"),
    }
}

/// The key if its value is lost. Of an object, each such key inside it.
fn changed_keys(key: &str, old: &Value, new: Option<&Value>) -> Vec<String> {
    match old {
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, value)| new.and_then(|new| new.get(name)) != Some(value))
            .map(|(name, _)| format!("{key}.{name}"))
            .collect(),
        _ if new == Some(old) => Vec::new(),
        _ => vec![key.into()],
    }
}
