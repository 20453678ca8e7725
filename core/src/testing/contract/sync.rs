//! The contract of [`SyncStore`].

use crate::ErrorKind;
use crate::ports::SyncStore;

pub async fn sync_store(store: &dyn SyncStore) {
    assert!(store.list().await.unwrap().is_empty());
    assert_eq!(store.get("a").await.unwrap(), None);
    store.replace("b", None, Some("first")).await.unwrap();
    store.replace("a", None, Some("other")).await.unwrap();
    store
        .replace("b", Some("first"), Some("second"))
        .await
        .unwrap();

    for (key, stale) in [("b", None), ("b", Some("first")), ("c", Some("first"))] {
        let refused = store.replace(key, stale, Some("lost")).await.unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::Conflict);
    }
    assert_eq!(store.list().await.unwrap(), ["other", "second"]);

    store.replace("a", Some("other"), None).await.unwrap();
    assert_eq!(store.get("a").await.unwrap(), None);
    assert_eq!(store.get("b").await.unwrap().unwrap(), "second");
}
