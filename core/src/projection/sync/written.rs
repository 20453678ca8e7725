//! Recognizes the entries that a sync wrote. It keeps digests, and so no secret.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::projection::merged_entry::is_switched_on;

/// A running client may put back its stale copy of the file, so older versions stay ours this long.
const RETIRED_LIFETIME_MS: u64 = 30 * 24 * 60 * 60 * 1000;
const MAX_VERSIONS: usize = 16;
/// Clients add these keys with empty values when they save their file.
const KEYS_SAVED_EMPTY: [&str; 6] = [
    "args",
    "env",
    "headers",
    "autoApprove",
    "alwaysAllow",
    "disabledTools",
];

/// One content that we gave an entry.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    digest: String,
    /// When the entry stopped having this content.
    #[serde(skip_serializing_if = "Option::is_none")]
    retired_at_ms: Option<u64>,
}

/// For each name in one file, the contents that we gave it. The newest is last.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Written(BTreeMap<String, Vec<Version>>);

impl Written {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn versions(&self, name: &str) -> &[Version] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub(super) fn has_name(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(super) fn has(&self, name: &str, digest: &str) -> bool {
        self.versions(name)
            .iter()
            .any(|version| version.digest == digest)
    }

    /// The digest that the last sync left under this name.
    pub(super) fn current(&self, name: &str) -> Option<&str> {
        let mut versions = self.versions(name).iter();
        let current = versions.rfind(|version| version.retired_at_ms.is_none())?;
        Some(&current.digest)
    }

    /// Adds the contents that are about to be written.
    pub(super) fn claim(&mut self, digests: &BTreeMap<String, String>) {
        for (name, digest) in digests {
            let versions = self.0.entry(name.clone()).or_default();
            versions.retain(|version| version.digest != *digest);
            versions.push(Version {
                digest: digest.clone(),
                retired_at_ms: None,
            });
            if versions.len() > MAX_VERSIONS {
                versions.remove(0);
            }
        }
    }

    /// Retires every content but these, which the file now has.
    pub(super) fn settle(&mut self, digests: &BTreeMap<String, String>, now_ms: u64) {
        for (name, versions) in &mut self.0 {
            for version in versions {
                if digests.get(name) != Some(&version.digest) {
                    version.retired_at_ms.get_or_insert(now_ms);
                }
            }
        }
    }

    pub(super) fn forget_expired(&mut self, now_ms: u64) {
        let is_recent = |at: u64| now_ms.saturating_sub(at) < RETIRED_LIFETIME_MS;
        self.0.retain(|_, versions| {
            versions.retain(|version| version.retired_at_ms.is_none_or(is_recent));
            !versions.is_empty()
        });
    }
}

/// The digest of what an entry means. It stays the same when a client saves the file in its way.
pub(super) fn digest(entry: &Value) -> String {
    hex::encode(Sha256::digest(meaning(entry).to_string()))
}

/// The entry with sorted keys and one spelling of each number, and without what says nothing.
pub(super) fn meaning(entry: &Value) -> Value {
    let mut entry = canonical(entry);
    if let Value::Object(fields) = &mut entry {
        fields.retain(|key, value| !says_nothing(key, value));
    }
    entry
}

fn says_nothing(key: &str, value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty() && KEYS_SAVED_EMPTY.contains(&key),
        Value::Object(fields) => fields.is_empty() && KEYS_SAVED_EMPTY.contains(&key),
        Value::String(text) => key == "type" && text == "stdio",
        _ => is_switched_on(key, value),
    }
}

fn canonical(value: &Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.iter().map(canonical).collect(),
        Value::Object(fields) => {
            let sorted: BTreeMap<&String, &Value> = fields.iter().collect();
            let fields = sorted.into_iter();
            fields.map(|(key, field)| (key, canonical(field))).collect()
        }
        other => other.clone(),
    }
}
