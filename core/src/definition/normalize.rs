//! Rewrites the keys of other clients and of older OpenClaw releases as canonical ones.

use serde_json::Value;

use super::schema::miscased_field;
use super::{ServerDefinition, Transport};
use crate::JsonObject;

/// A key that OpenClaw no longer accepts.
struct Alias {
    retired: &'static str,
    canonical: &'static str,
    /// Gives the value for the canonical key, or `None` if it has the wrong type.
    convert: fn(&Value) -> Option<Value>,
}

impl Alias {
    const fn renamed(retired: &'static str, canonical: &'static str) -> Self {
        Self {
            retired,
            canonical,
            convert: same,
        }
    }

    const fn in_seconds(retired: &'static str, canonical: &'static str) -> Self {
        Self {
            retired,
            canonical,
            convert: seconds,
        }
    }
}

const SERVER_ALIASES: &[Alias] = &[
    Alias::renamed("workingDirectory", "cwd"),
    Alias::renamed("supports_parallel_tool_calls", "supportsParallelToolCalls"),
    Alias::renamed("ssl_verify", "sslVerify"),
    Alias::renamed("client_cert", "clientCert"),
    Alias::renamed("client_key", "clientKey"),
    Alias::in_seconds("timeout", "requestTimeoutMs"),
    Alias::in_seconds("connectTimeout", "connectionTimeoutMs"),
    Alias::in_seconds("connect_timeout", "connectionTimeoutMs"),
];
const CODEX_ALIASES: &[Alias] = &[Alias::renamed(
    "default_tools_approval_mode",
    "defaultToolsApprovalMode",
)];

fn same(value: &Value) -> Option<Value> {
    Some(value.clone())
}

fn seconds(value: &Value) -> Option<Value> {
    milliseconds(value.as_f64()?).map(Value::from)
}

/// A timeout in seconds as whole milliseconds, if it is a positive number.
pub(crate) fn milliseconds(seconds: f64) -> Option<u64> {
    if !seconds.is_finite() || seconds <= 0.0 {
        return None;
    }
    let rounded = (seconds * 1000.0).round() as u64;
    Some(rounded.max(1))
}

impl ServerDefinition {
    /// The same server with canonical keys only.
    /// A canonical key that is already there wins over its alias.
    #[must_use]
    pub fn normalized(&self) -> Self {
        let mut fields = self.0.clone();
        if let Some(transport) = self.transport_from_type() {
            fields.shift_remove("type");
            if transport != Transport::Stdio {
                fields
                    .entry("transport")
                    .or_insert(transport.to_string().into());
            }
        }
        replace_aliases(&mut fields, SERVER_ALIASES);
        if let Some(Value::Object(codex)) = fields.get_mut("codex") {
            replace_aliases(codex, CODEX_ALIASES);
        }
        Self(fields)
    }

    /// The keys for which OpenClaw rejects the whole file, though we can read them, each with its
    /// replacement.
    pub(crate) fn retired_keys(&self) -> Vec<(&'static str, &'static str)> {
        let mut found = retired_keys_in(self.fields(), SERVER_ALIASES);
        if let Some(Value::Object(codex)) = self.fields().get("codex") {
            found.extend(retired_keys_in(codex, CODEX_ALIASES));
        }
        found
    }

    /// The keys that OpenClaw ignores for their letter case alone, each with the field that was
    /// meant.
    pub(crate) fn miscased_keys(&self) -> Vec<(&str, &'static str)> {
        self.0
            .keys()
            .filter_map(|key| Some((key.as_str(), miscased_field(key)?)))
            .collect()
    }

    /// Like [`Self::normalized`], and also corrects what OpenClaw would misread: letter case, and
    /// `disabled`.
    pub(crate) fn mended(&self) -> Self {
        let mut fields = self.0.clone();
        for (key, field) in self.miscased_keys() {
            if !fields.contains_key(field)
                && let Some(value) = fields.shift_remove(key)
            {
                fields.insert(field.into(), value);
            }
        }
        if let Some(is_disabled) = fields.get("disabled").and_then(Value::as_bool) {
            fields.shift_remove("disabled");
            if is_disabled {
                fields.entry("enabled").or_insert(false.into());
            }
        }
        let mut mended = Self(fields).normalized();
        if let Some(transport) = mended
            .text("transport")
            .and_then(|text| text.parse::<Transport>().ok())
        {
            mended.0["transport"] = transport.to_string().into();
        }
        if mended
            .text("auth")
            .is_some_and(|auth| auth.eq_ignore_ascii_case("oauth"))
        {
            mended.0["auth"] = "oauth".into();
        }
        mended
    }

    pub(crate) fn transport_from_type(&self) -> Option<Transport> {
        self.text("type")?.parse().ok()
    }
}

/// An alias whose value does not convert stays, for the schema to report.
fn replace_aliases(fields: &mut JsonObject, aliases: &[Alias]) {
    for alias in aliases {
        if let Some(value) = fields.get(alias.retired).and_then(alias.convert) {
            fields.shift_remove(alias.retired);
            fields.entry(alias.canonical).or_insert(value);
        }
    }
}

fn retired_keys_in(fields: &JsonObject, aliases: &[Alias]) -> Vec<(&'static str, &'static str)> {
    aliases
        .iter()
        .filter(|alias| fields.contains_key(alias.retired))
        .map(|alias| (alias.retired, alias.canonical))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::testing::definition;

    #[test]
    fn aliases_become_canonical_keys() {
        let authored = json!({
            "type": "HTTP",
            "url": "u",
            "timeout": 1.5,
            "connect_timeout": 2,
            "ssl_verify": false,
            "codex": {"default_tools_approval_mode": "approve"},
        });
        let canonical = json!({
            "url": "u",
            "transport": "streamable-http",
            "requestTimeoutMs": 1500,
            "connectionTimeoutMs": 2000,
            "sslVerify": false,
            "codex": {"defaultToolsApprovalMode": "approve"},
        });
        assert_eq!(
            definition(authored.clone()).normalized(),
            definition(canonical)
        );
        assert_eq!(definition(authored).retired_keys().len(), 4);
    }

    #[test]
    fn a_canonical_key_wins_and_an_unknown_type_stays() {
        let authored = json!({
            "type": "websocket",
            "cwd": "/a",
            "workingDirectory": "/b",
            "timeout": 9,
            "requestTimeoutMs": 1,
        });
        let canonical = json!({"type": "websocket", "cwd": "/a", "requestTimeoutMs": 1});
        assert_eq!(definition(authored).normalized(), definition(canonical));
    }
}
