use futures::future::join_all;
use serde_json::json;

use crate::ports::{CredentialStore, Credentials};
use crate::testing::object;

pub async fn credential_store(store: &dyn CredentialStore) {
    assert_eq!(
        (
            store.read("a").await.unwrap(),
            store.keys("").await.unwrap()
        ),
        (None, Vec::new())
    );

    let record = Credentials(object(
        json!({"tokens": {"access_token": "é'\""}, "unknown": [1.5, null]}),
    ));
    // The lease of one key does not hold up another's.
    let _held = store.lease("other").await.unwrap();
    for key in ["a_b", "a_b-r-1", "aXb"] {
        let lease = store.lease(key).await.unwrap();
        lease.write(&record).await.unwrap();
        lease.release().await;
    }
    assert_eq!(store.read("a_b").await.unwrap(), Some(record));
    assert_eq!(
        store.keys("a_b").await.unwrap(),
        ["a_b", "a_b-r-1"],
        "a prefix is text, not a pattern"
    );

    let count = async || {
        store
            .read("count")
            .await
            .unwrap()
            .and_then(|record| record.0["n"].as_u64())
            .unwrap_or(0)
    };
    join_all((0..8).map(|_| async {
        let (lease, before) = (store.lease("count").await.unwrap(), count().await);
        tokio::task::yield_now().await;
        lease
            .write(&Credentials(object(json!({"n": before + 1}))))
            .await
            .unwrap();
        // Dropping a lease releases it too.
    }))
    .await;
    assert_eq!(count().await, 8, "holders take turns");
}
