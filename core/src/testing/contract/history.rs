//! The contract of [`HistoryStore`].

use crate::Secret;
use crate::ports::HistoryStore;

/// `store` must be empty.
pub async fn history_store(store: &dyn HistoryStore) {
    let records = async |keep_from_ms| -> Vec<String> {
        let changes = store.list(keep_from_ms).await.unwrap();
        changes
            .iter()
            .map(|change| change.record.expose().into())
            .collect()
    };
    assert!(records(0).await.is_empty());
    for (at_ms, record) in [(10, "a"), (30, "b"), (20, "c")] {
        store.add(at_ms, &Secret::new(record), 0).await.unwrap();
    }
    assert_eq!(
        records(0).await,
        ["c", "b", "a"],
        "the clock does not order them"
    );

    let newest = store.list(0).await.unwrap().remove(0);
    assert_eq!(newest.at_ms, 20);
    store.remove(newest.id).await.unwrap();
    store.add(40, &Secret::new("d"), 11).await.unwrap();
    store.remove(newest.id).await.unwrap();
    assert_eq!(records(0).await, ["d", "b"], "an id is never used again");

    assert_eq!(records(31).await, ["d"]);
    assert_eq!(records(0).await, ["d"], "what has expired is erased");
}
