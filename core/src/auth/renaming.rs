//! Moves the logins of servers to their new names.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::record::Record;
use super::store_key::{requester_prefix, shared_key};
use crate::Result;
use crate::config::Config;
use crate::ports::{CredentialLease, CredentialStore, Rename};

/// The new key of each login that moves, by its old key.
type Moves = BTreeMap<String, String>;
type Leases<'a> = BTreeMap<&'a String, Box<dyn CredentialLease>>;

/// Moves the shared logins and those of the requesters. `before` still has the old names.
pub(crate) async fn move_logins(before: &Config, renames: &[Rename]) -> Result<()> {
    let Some(store) = before.ports.credentials.as_deref() else {
        return Ok(());
    };
    let mut moves = Moves::new();
    for rename in renames {
        moves.extend(moves_for(store, before, rename).await?);
    }
    let mut leases = Leases::new();
    let outcome = move_records(store, &moves, &mut leases).await;
    for lease in leases.into_values() {
        lease.release().await;
    }
    outcome
}

async fn moves_for(store: &dyn CredentialStore, before: &Config, rename: &Rename) -> Result<Moves> {
    let mut moves = Moves::new();
    // Only the URL is resolved, so that a fault elsewhere in the entry cannot lose a login.
    let entry = before.servers().get(&rename.from).unwrap_or(&Value::Null);
    let Ok(server) = before.resolve_entry(&rename.from, &json!({"url": entry["url"]})) else {
        return Ok(moves);
    };
    let Some(http) = server.http() else {
        return Ok(moves);
    };
    let old_key = shared_key(&rename.from, http);
    let new_key = shared_key(&rename.to, http);
    for key in store.keys(&old_key).await? {
        if key == old_key || key.starts_with(&requester_prefix(&old_key)) {
            let target = key.replacen(&old_key, &new_key, 1);
            moves.insert(key, target);
        }
    }
    Ok(moves)
}

/// Every record is read before any is written, since two servers may swap their names.
async fn move_records<'a>(
    store: &dyn CredentialStore,
    moves: &'a Moves,
    leases: &mut Leases<'a>,
) -> Result<()> {
    // The leases keep a refresh from replacing the tokens between the copy and the clearing.
    let keys: BTreeSet<&String> = moves.keys().chain(moves.values()).collect();
    for key in keys {
        leases.insert(key, store.lease(key).await?);
    }
    let mut by_new_key = BTreeMap::new();
    for (old_key, new_key) in moves {
        if let Some(credentials) = store.read(old_key).await? {
            by_new_key.insert(new_key, credentials);
        }
    }
    for (new_key, credentials) in &by_new_key {
        leases[new_key].write(credentials).await?;
    }
    for old_key in moves.keys() {
        if !by_new_key.contains_key(old_key) {
            leases[old_key].write(&Record::cleared()?).await?;
        }
    }
    Ok(())
}
