//! The contracts of [`PinStore`] and [`ApprovalStore`].

use serde_json::json;

use crate::ports::ApprovalAnswer::{Allow, Deny};
use crate::ports::{ApprovalStore, HeldCall, PinStore};

pub async fn pin_store(store: &dyn PinStore) {
    assert_eq!(store.load("a").await.unwrap(), None);
    assert!(store.notes("a").await.unwrap().is_empty());

    store.save("a", "damaged", &[]).await.unwrap();
    store.save("a", "first", &[]).await.unwrap();
    store.save("b", "second", &["a".into()]).await.unwrap();
    assert_eq!(store.load("a").await.unwrap().unwrap(), "first");
    assert_eq!(store.load("b").await.unwrap().unwrap(), "second");

    let notes = ["x".to_owned(), "y".to_owned()];
    store.add_notes("a", &notes).await.unwrap();
    store.add_notes("a", &notes[..1]).await.unwrap();
    let mut stored = store.notes("a").await.unwrap();
    stored.sort();
    assert_eq!(stored, notes);
    assert!(store.notes("b").await.unwrap().is_empty());
}

pub fn held_call(id: &str) -> HeldCall {
    HeldCall {
        id: id.into(),
        client: "editor".into(),
        server: "files".into(),
        tool: "delete".into(),
        arguments: json!({"path": "é"}).into(),
        expires_at: 1_800_000_120_000,
    }
}

pub async fn approval_store(store: &dyn ApprovalStore) {
    assert_eq!(store.waiting().await.unwrap(), []);
    assert!(!store.answer("a1", Allow).await.unwrap());

    let first = store.add(&held_call("a1")).await.unwrap();
    let second = store.add(&held_call("b2")).await.unwrap();
    assert!(store.answer("a1", Deny).await.unwrap());
    assert!(!store.answer("a1", Allow).await.unwrap(), "the first wins");
    assert_eq!(store.waiting().await.unwrap(), [held_call("b2")]);
    assert_eq!(first.answered().await.unwrap(), Deny);
    assert_eq!(first.close().await, Some(Deny));

    let (answer, is_taken) = tokio::join!(second.answered(), store.answer("b2", Allow));
    assert!(is_taken.unwrap());
    assert_eq!(answer.unwrap(), Allow);

    let closed = store.add(&held_call("c3")).await.unwrap();
    assert_eq!(closed.close().await, None);
    drop(store.add(&held_call("d4")).await.unwrap());
    assert_eq!(store.waiting().await.unwrap(), []);
    for id in ["c3", "d4", "../c3"] {
        assert!(!store.answer(id, Allow).await.unwrap(), "{id}");
    }
}
