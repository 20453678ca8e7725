//! Records each of our changes to the `mcp` section, and lists them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::editor::masked_entry;
use crate::base::text::{excerpt, timestamp};
use crate::config::Config;
use crate::guard::visible_diff;
use crate::ports::{HistoryStore, Ports, Rename, StoredChange, WrittenEntry};
use crate::{Error, ErrorKind, JsonObject, OpenClawMcp, Result, Secret};

const FORMAT_VERSION: u64 = 1;
const KEPT_FOR_MS: u64 = 30 * 24 * 60 * 60 * 1000;
const MAX_PARTS_IN_SUMMARY: usize = 4;
const MAX_SUMMARY_CHARACTERS: usize = 300;

/// One of our recent changes. Its secrets are masked.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct HistoryEntry {
    /// The number by which it can be taken back.
    pub id: u64,
    /// When it was made, in RFC 3339.
    pub at: String,
    /// What it did, such as `removed "docs"`.
    pub summary: String,
    /// The entries and settings that it touched.
    pub changes: Vec<ChangedValue>,
}

/// One server's entry or one other setting of `mcp`, before and after a change.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ChangedValue {
    /// The dotted path of the value, such as `mcp.servers.docs`.
    pub path: String,
    /// Absent if the change added it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub before: Option<Value>,
    /// Absent if the change removed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub after: Option<Value>,
}

impl ChangedValue {
    /// Lines that start with `-`, `+` or a space. There are none if only a masked value changed.
    pub fn diff(&self) -> Vec<String> {
        let text = |value: &Option<Value>| match value {
            Some(value) => format!("{value:#}"),
            None => String::new(),
        };
        visible_diff(&text(&self.before), &text(&self.after))
    }
}

/// A change as it is stored, with its secrets.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    version: u64,
    pub servers: Vec<Difference>,
    /// The other keys of `mcp`.
    pub settings: Vec<Difference>,
    #[serde(default)]
    pub renames: Vec<Rename>,
    pub written: Vec<WrittenEntry>,
}

/// One key of an object, before and after.
#[derive(Serialize, Deserialize)]
pub(super) struct Difference {
    pub key: String,
    /// Where the key was among the others.
    pub position: usize,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

/// Adds a saved change to the history, if this config has one.
pub(super) async fn record(
    before: &Config,
    section: &JsonObject,
    renames: &[Rename],
    written: Vec<WrittenEntry>,
) -> Result<()> {
    let Ok(store) = store_of(before) else {
        return Ok(());
    };
    let no_servers = JsonObject::new();
    let servers = section.get("servers").and_then(Value::as_object);
    let record = Record {
        version: FORMAT_VERSION,
        servers: differences(before.servers(), servers.unwrap_or(&no_servers), None),
        settings: differences(before.section(), section, Some("servers")),
        renames: renames.to_vec(),
        written,
    };
    if record.servers.is_empty() && record.settings.is_empty() && renames.is_empty() {
        return Ok(());
    }
    let text = Secret::new(serde_json::json!(record).to_string());
    let now = before.ports.clock.now_ms();
    store.add(now, &text, keep_from_ms(&before.ports)).await
}

fn differences(before: &JsonObject, after: &JsonObject, except: Option<&str>) -> Vec<Difference> {
    let new_keys = after.keys().filter(|key| !before.contains_key(*key));
    let mut differences = Vec::new();
    for (position, key) in before.keys().chain(new_keys).enumerate() {
        if except != Some(key) && before.get(key) != after.get(key) {
            differences.push(Difference {
                key: key.clone(),
                position,
                before: before.get(key).cloned(),
                after: after.get(key).cloned(),
            });
        }
    }
    differences
}

pub(super) fn store_of(config: &Config) -> Result<&dyn HistoryStore> {
    match config.ports.history.as_deref() {
        Some(store) if store.location() == config.snapshot.location => Ok(store),
        _ => Err(Error::unsupported("a history of this config")),
    }
}

pub(super) fn keep_from_ms(ports: &Ports) -> u64 {
    ports.clock.now_ms().saturating_sub(KEPT_FOR_MS)
}

impl Record {
    pub(super) fn read(stored: &StoredChange) -> Result<Self> {
        let id = stored.id;
        // The parser's own message could quote a secret.
        let damaged = |_| Error::new(ErrorKind::Storage, format!("Change {id} is damaged."));
        let record: Value = serde_json::from_str(stored.record.expose()).map_err(damaged)?;
        if record["version"].as_u64() > Some(FORMAT_VERSION) {
            let message = format!("Change {id} was recorded by a newer release.");
            return Err(
                Error::new(ErrorKind::Unsupported, message).with_hint("Update openclaw-mcp.")
            );
        }
        serde_json::from_value(record).map_err(damaged)
    }

    pub(super) fn shown(&self, stored: &StoredChange) -> HistoryEntry {
        let mut changes = Vec::new();
        for server in &self.servers {
            changes.push(ChangedValue {
                path: format!("mcp.servers.{}", server.key),
                before: server.before.as_ref().map(masked_entry),
                after: server.after.as_ref().map(masked_entry),
            });
        }
        let masked_setting = |value: &Value| match value {
            Value::Number(_) | Value::Bool(_) => value.clone(),
            _ => masked_entry(value),
        };
        for setting in &self.settings {
            changes.push(ChangedValue {
                path: format!("mcp.{}", setting.key),
                before: setting.before.as_ref().map(masked_setting),
                after: setting.after.as_ref().map(masked_setting),
            });
        }
        HistoryEntry {
            id: stored.id,
            at: timestamp(stored.at_ms),
            summary: excerpt(&self.summary(), MAX_SUMMARY_CHARACTERS),
            changes,
        }
    }

    fn server(&self, name: &str) -> Option<&Difference> {
        self.servers.iter().find(|server| server.key == name)
    }

    /// Whether a server was removed, because a renamed one took its name.
    pub(super) fn is_replaced(&self, name: &str) -> bool {
        let was_saved = self
            .server(name)
            .is_none_or(|server| server.before.is_some());
        was_saved && Rename::name_after(&self.renames, name).is_none()
    }

    /// How a renamed entry was changed in the same save, if it was.
    pub(super) fn change_beside_rename(&self, from: &str, to: &str) -> Option<Difference> {
        let old = self.server(from)?;
        let new = self.server(to)?;
        (old.before != new.after).then(|| Difference {
            key: to.into(),
            position: new.position,
            before: old.before.clone(),
            after: new.after.clone(),
        })
    }

    fn summary(&self) -> String {
        let mut parts = Vec::new();
        for Rename { from, to } in &self.renames {
            if self.is_replaced(to) {
                parts.push(format!("removed \"{to}\""));
            }
            parts.push(format!("renamed \"{from}\" to \"{to}\""));
            if let Some(change) = self.change_beside_rename(from, to) {
                parts.push(summary_of_server(&change));
            }
        }
        for server in &self.servers {
            if Rename::name_after(&self.renames, &server.key) == Some(&server.key) {
                parts.push(summary_of_server(server));
            }
        }
        for setting in &self.settings {
            parts.push(format!("changed mcp.{}", setting.key));
        }
        if parts.len() > MAX_PARTS_IN_SUMMARY {
            let more = parts.split_off(MAX_PARTS_IN_SUMMARY).len();
            parts.push(format!("and {more} more"));
        }
        parts.join("; ")
    }
}

fn summary_of_server(server: &Difference) -> String {
    let name = &server.key;
    match (&server.before, &server.after) {
        (None, _) => format!("added \"{name}\""),
        (_, None) => format!("removed \"{name}\""),
        (Some(Value::Object(before)), Some(Value::Object(after))) => {
            let changed = differences(before, after, None);
            let keys: Vec<&str> = changed.iter().map(|field| field.key.as_str()).collect();
            format!("changed \"{name}\" ({})", keys.join(", "))
        }
        _ => format!("replaced \"{name}\""),
    }
}

impl OpenClawMcp {
    /// Our changes of the last 30 days that have not been taken back, newest first.
    pub async fn history(&self) -> Result<Vec<HistoryEntry>> {
        let config = self.unchecked_config().await?;
        let mut entries = Vec::new();
        for stored in store_of(&config)?.list(keep_from_ms(&self.ports)).await? {
            entries.push(match Record::read(&stored) {
                Ok(record) => record.shown(&stored),
                Err(error) => HistoryEntry {
                    id: stored.id,
                    at: timestamp(stored.at_ms),
                    summary: error.with_advice(),
                    changes: Vec::new(),
                },
            });
        }
        Ok(entries)
    }
}
