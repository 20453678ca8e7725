//! Moves a server's logins to its new name.

use serde_json::{Value, json};

use super::record::Record;
use super::store_key::{requester_prefix, shared_key};
use crate::Result;
use crate::config::Config;
use crate::ports::{CredentialLease, CredentialStore, Rename};

/// Moves the shared login and those of the requesters. `before` still has the old name.
pub(crate) async fn move_logins(before: &Config, rename: &Rename) -> Result<()> {
    let Some(store) = before.ports.credentials.as_deref() else {
        return Ok(());
    };
    // Only the URL is resolved, so that a fault elsewhere in the entry cannot lose a login.
    let entry = before.servers().get(&rename.from).unwrap_or(&Value::Null);
    let Ok(server) = before.resolve_entry(&rename.from, &json!({"url": entry["url"]})) else {
        return Ok(());
    };
    let Some(http) = server.http() else {
        return Ok(());
    };
    let old_key = shared_key(&rename.from, http);
    let new_key = shared_key(&rename.to, http);
    for key in store.keys(&old_key).await? {
        if key == old_key || key.starts_with(&requester_prefix(&old_key)) {
            // The lease keeps a refresh from replacing the tokens between the copy and the clearing.
            let lease = store.lease(&key).await?;
            let target = key.replacen(&old_key, &new_key, 1);
            let outcome = move_record(store, &*lease, &key, &target).await;
            lease.release().await;
            outcome?;
        }
    }
    Ok(())
}

async fn move_record(
    store: &dyn CredentialStore,
    lease: &dyn CredentialLease,
    key: &str,
    target: &str,
) -> Result<()> {
    let Some(credentials) = store.read(key).await? else {
        return Ok(());
    };
    let target_lease = store.lease(target).await?;
    let written = target_lease.write(&credentials).await;
    target_lease.release().await;
    written?;
    lease.write(&Record::cleared()?).await
}
