//! The contract of [`CatalogStore`].

use crate::ports::{CatalogKey, CatalogStore, StoredList};

/// The store must be empty.
pub async fn catalog_store(store: &dyn CatalogStore) {
    let texts = async |key: &CatalogKey| {
        store.flush().await;
        let lists = store.load(key).await;
        let mut texts: Vec<String> = lists.into_iter().map(|list| list.json).collect();
        texts.sort();
        texts
    };
    let mine = CatalogKey::new("server", "mine");
    let theirs = CatalogKey::new("server", "theirs");
    let unrelated = CatalogKey::new("other", "mine");
    assert!(texts(&mine).await.is_empty());

    let tools = StoredList::new("tools", 1_800_000_000_000, "é");
    store.save(&mine, StoredList::new("tools", 1, "old"));
    store.save(&mine, tools.clone());
    store.save(&mine, StoredList::new("prompts", 2, "removed"));
    store.remove(&mine, "prompts");
    store.flush().await;
    assert_eq!(store.load(&mine).await, [tools], "changes keep their order");

    store.save(&mine, StoredList::new("prompts", 3, "new"));
    store.save(&theirs, StoredList::new("tools", 4, "é"));
    store.save(&theirs, StoredList::new("prompts", 5, "old"));
    store.save(&theirs, StoredList::new("resources", 6, "new"));
    store.save(&unrelated, StoredList::new("tools", 7, "kept"));
    store.remove_differing(&mine);
    assert_eq!(texts(&mine).await, ["new", "é"]);
    assert_eq!(texts(&theirs).await, ["é"], "only an equal list stays");

    store.remove_server("server");
    assert!(texts(&mine).await.is_empty());
    assert!(texts(&theirs).await.is_empty());
    assert_eq!(texts(&unrelated).await, ["kept"]);
}
