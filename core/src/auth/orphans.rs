//! Clears the logins that a config change leaves without a server.

use serde_json::{Value, json};

use super::record::Record;
use super::store_key::{requester_prefix, shared_key};
use crate::config::Config;
use crate::ports::{CredentialStore, Ports, Rename};
use crate::{JsonObject, Result};

/// What ties an entry to its stored logins. A change of it leaves them without a server.
#[derive(PartialEq)]
struct LoginIdentity {
    shared_key: String,
    is_per_requester: bool,
}

impl LoginIdentity {
    /// `None` for an entry that does not use OAuth.
    fn of(config: &Config, name: &str, entry: &Value) -> Option<Self> {
        // Only these keys are resolved, so that a fault elsewhere cannot keep a login stored.
        let mut essentials = json!({"oauth": {}});
        for key in ["command", "url", "auth"] {
            if let Some(value) = entry.get(key) {
                essentials[key] = value.clone();
            }
        }
        if let Some(Value::String(identity)) = entry.pointer("/oauth/identity") {
            essentials["oauth"] = json!({"identity": identity});
        }
        // An entry that cannot be resolved names no key under which a login could be found.
        let server = config.resolve_entry(name, &essentials).ok()?;
        Some(Self {
            shared_key: shared_key(name, server.http()?),
            is_per_requester: server.oauth?.is_per_requester(),
        })
    }
}

/// Clears the logins of each OAuth server that was removed, moved, or no longer logs in as it did.
///
/// `after` is the `mcp` section that was saved. A renamed server still has its old logins here.
pub(crate) async fn forget_orphaned(
    ports: &Ports,
    before: &Config,
    after: &JsonObject,
    renames: &[Rename],
) -> Result<()> {
    let Some(store) = &ports.credentials else {
        return Ok(());
    };
    for (name, old_entry) in before.servers().iter() {
        let new_name = Rename::name_after(renames, name);
        let new_entry = new_name.and_then(|new_name| after.get("servers")?.get(new_name));
        if old_entry.get("auth").is_none() || new_entry == Some(old_entry) {
            continue;
        }
        let Some(old) = LoginIdentity::of(before, name, old_entry) else {
            continue;
        };
        let new = new_entry.and_then(|entry| LoginIdentity::of(before, name, entry));
        if new.as_ref() == Some(&old) {
            continue;
        }
        if let Err(error) = clear_all(store.as_ref(), &old.shared_key).await {
            let lead =
                format!("The change was saved, but the login of \"{name}\" is still stored.");
            return Err(error.map_message(|cause| format!("{lead} {cause}")));
        }
    }
    Ok(())
}

/// Clears a server's shared login and those of its requesters.
async fn clear_all(store: &dyn CredentialStore, shared_key: &str) -> Result<()> {
    let requester_prefix = requester_prefix(shared_key);
    for key in store.keys(shared_key).await? {
        if key == shared_key || key.starts_with(&requester_prefix) {
            Record::clear(store, &key).await?;
        }
    }
    Ok(())
}
