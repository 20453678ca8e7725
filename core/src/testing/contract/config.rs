//! The contract of [`ConfigStore`].

use serde_json::{Value, json};

use crate::ports::ConfigStore;
use crate::testing::object;
use crate::{ErrorKind, JsonObject};

pub async fn config_store(store: &dyn ConfigStore) {
    let empty = store.load().await.unwrap();
    assert!(empty.document.is_empty());
    assert_eq!(
        store.load().await.unwrap().revision,
        empty.revision,
        "reading changes nothing"
    );

    let section =
        json!({"servers": {"z\"é\n": {"env": {"K": "${V}"}, "note": [1.5, null]}, "a": {}}});
    let revision = store
        .save(&object(section.clone()), &empty.revision)
        .await
        .unwrap();
    let saved = store.load().await.unwrap();
    assert_eq!(saved.revision, revision);
    assert_eq!(
        saved.document["mcp"].to_string(),
        section.to_string(),
        "values and their order survive"
    );

    let stale = store
        .save(&object(json!({"sessionIdleTtlMs": 1})), &empty.revision)
        .await;
    assert_eq!(stale.unwrap_err().kind(), ErrorKind::Conflict);
    assert_eq!(
        store.load().await.unwrap().document["mcp"],
        section,
        "a refused save writes nothing"
    );

    store.save(&JsonObject::new(), &revision).await.unwrap();
    assert_eq!(
        store.load().await.unwrap().document.get("mcp"),
        None::<&Value>
    );
}
