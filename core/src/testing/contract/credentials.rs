//! What every [`CredentialStore`] must do.

use futures::future::join_all;
use serde_json::json;

use crate::ports::{CredentialStore, Credentials};
use crate::testing::object;

/// Takes an empty store.
pub async fn credential_store(store: &dyn CredentialStore) {
    starts_empty(store).await;
    keeps_a_record_whole_until_it_is_replaced(store).await;
    takes_a_prefix_as_text(store).await;
    leases_keys_separately(store).await;
    lets_holders_take_turns(store).await;
}

async fn write(store: &dyn CredentialStore, key: &str, record: &Credentials) {
    let lease = store.lease(key).await.unwrap();
    lease.write(record).await.unwrap();
    lease.release().await;
}

async fn starts_empty(store: &dyn CredentialStore) {
    assert_eq!(store.read("a").await.unwrap(), None);
    assert_eq!(store.auth_profile("a").await.unwrap(), None);
    assert_eq!(store.stored_secret("a").await.unwrap(), None);

    // A lease alone creates no record.
    store.lease("a").await.unwrap().release().await;
    assert!(store.keys("").await.unwrap().is_empty());
}

async fn keeps_a_record_whole_until_it_is_replaced(store: &dyn CredentialStore) {
    let first = json!({"tokens": {"access_token": "é'\""}, "unknown": [1.5, null]});
    let second = json!({"credentialState": "cleared"});
    for fields in [first, second] {
        let record = Credentials(object(fields));
        write(store, "whole", &record).await;
        assert_eq!(store.read("whole").await.unwrap(), Some(record));
    }
}

async fn takes_a_prefix_as_text(store: &dyn CredentialStore) {
    for key in ["a_b-r-1", "a_b", "aXb", "A_B"] {
        write(store, key, &Credentials::default()).await;
    }
    assert_eq!(store.keys("a_b").await.unwrap(), ["a_b", "a_b-r-1"]);
}

async fn leases_keys_separately(store: &dyn CredentialStore) {
    let held = store.lease("held").await.unwrap();
    write(store, "free", &Credentials::default()).await;
    // Reading needs no lease.
    assert_eq!(store.read("held").await.unwrap(), None);
    held.release().await;
}

async fn lets_holders_take_turns(store: &dyn CredentialStore) {
    const HOLDERS: u64 = 8;
    join_all((0..HOLDERS).map(|_| increment(store))).await;
    assert_eq!(count(store).await, HOLDERS);
}

async fn count(store: &dyn CredentialStore) -> u64 {
    match store.read("count").await.unwrap() {
        Some(Credentials(fields)) => fields["n"].as_u64().unwrap(),
        None => 0,
    }
}

/// It drops the lease, which has to release it too.
async fn increment(store: &dyn CredentialStore) {
    let lease = store.lease("count").await.unwrap();
    let before = count(store).await;
    tokio::task::yield_now().await;
    let record = Credentials(object(json!({"n": before + 1})));
    lease.write(&record).await.unwrap();
}
