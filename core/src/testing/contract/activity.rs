//! The contract of [`ActivityStore`].

use crate::ports::{ActivityQuery, ActivityRecord, ActivityStore, LogQuery};
use crate::testing::printed_line;

/// The store must be empty.
pub async fn activity_store(store: &dyn ActivityStore) {
    records_are_found_by_server_and_time(store).await;
    lines_are_redacted_and_can_be_followed(store).await;
}

async fn records_are_found_by_server_and_time(store: &dyn ActivityStore) {
    let found = async |server: Option<&str>, since_ms: Option<u64>| {
        let server = server.map(String::from);
        let query = ActivityQuery { server, since_ms };
        store.records(&query).await.unwrap()
    };
    assert!(found(None, None).await.is_empty());

    let unknown_tool = ActivityRecord {
        time_ms: 10,
        client: "client".into(),
        tool: "é".into(),
        duration_ms: 7,
        outcome: "error".into(),
        ..ActivityRecord::default()
    };
    let decision = ActivityRecord::decision(20, "client", "a", "t", "denied", Some("chat"));
    store.add_record(decision.clone());
    store.add_record(unknown_tool.clone());
    store.flush().await;
    let all = [unknown_tool, decision];
    assert_eq!(found(None, None).await, all);
    assert_eq!(found(Some("a"), None).await, all[1..]);
    assert_eq!(found(None, Some(20)).await, all[1..]);
    assert!(found(Some("a"), Some(21)).await.is_empty());
}

async fn lines_are_redacted_and_can_be_followed(store: &dyn ActivityStore) {
    let found = async |server: Option<&str>, after_id: Option<u64>| {
        let server = server.map(String::from);
        store.lines(&LogQuery { server, after_id }).await.unwrap()
    };
    assert!(found(None, None).await.is_empty());

    store.add_line(printed_line("b", 1, "key hunter2"));
    store.add_line(printed_line("a", 2, "second"));
    store.add_line(printed_line("b", 3, "third"));
    store.flush().await;
    let all = found(None, None).await;
    let texts: Vec<&str> = all.iter().map(|line| line.text.as_str()).collect();
    assert_eq!(texts, ["key ***", "second", "third"]);
    assert_eq!(all[1].server, "a");
    assert_eq!(all[1].time_ms, 2);
    assert_eq!(found(Some("a"), None).await, all[1..2]);
    assert_eq!(found(Some("b"), Some(all[0].id)).await, all[2..]);
    assert!(found(None, Some(all[2].id)).await.is_empty());
}
