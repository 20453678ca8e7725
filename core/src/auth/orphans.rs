//! Clears the logins that a config change leaves without a server.

use serde_json::Value;

use super::account::{requester_prefix, shared_key};
use super::record::Record;
use crate::config::Config;
use crate::ports::{CredentialStore, Credentials, Ports};
use crate::{JsonObject, Result};

/// Clears the login of each OAuth server that was removed, moved to another URL, or no longer logs in as it did.
pub(crate) async fn forget_orphaned(
    ports: &Ports,
    before: &Config,
    after: &JsonObject,
) -> Result<()> {
    let Some(store) = &ports.credentials else {
        return Ok(());
    };
    let login_of = |name: &str, entry: &Value| {
        // A fault elsewhere in the entry must not keep its login stored.
        let identity = entry["oauth"]["identity"]
            .as_str()
            .map(|identity| ("identity", identity));
        let fields = ["command", "url", "auth"]
            .into_iter()
            .filter_map(|key| Some((key, entry.get(key)?.clone())));
        let essentials = fields
            .chain([("oauth", identity.into_iter().collect())])
            .collect();
        let server = before.resolve_entry(name, &essentials).ok()?;
        Some((
            shared_key(name, server.http()?),
            server.oauth?.is_per_requester(),
        ))
    };
    for (name, old) in before
        .servers()
        .iter()
        .filter(|(_, entry)| entry.get("auth").is_some())
    {
        let new = after.get("servers").and_then(|servers| servers.get(name));
        let Some(login) = (new != Some(old)).then(|| login_of(name, old)).flatten() else {
            continue;
        };
        if new.and_then(|new| login_of(name, new)).as_ref() != Some(&login) {
            clear(&**store, login.0).await.map_err(|error| {
                error.map_message(|cause| {
                    format!(
                        "The change was saved, but the login of \"{name}\" is still stored. {cause}"
                    )
                })
            })?;
        }
    }
    Ok(())
}

async fn clear(store: &dyn CredentialStore, shared_key: String) -> Result<()> {
    let mut keys = store.keys(&shared_key).await?;
    keys.retain(|key| *key == shared_key || key.starts_with(&requester_prefix(&shared_key)));
    for key in keys {
        let lease = store.lease(&key).await?;
        let outcome = lease.write(&Credentials::from(Record::cleared())).await;
        lease.release().await;
        outcome?;
    }
    Ok(())
}
