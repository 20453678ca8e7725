//! Where a reader of the queue goes on from.

use serde_json::json;

use super::{CHAT, started};
use crate::bridge::EventQuery;
use crate::testing::{World, assert_fails, options, pass};

#[tokio::test(start_paused = true)]
async fn a_cursor_of_an_earlier_run_is_reported_and_hides_nothing() {
    // The new run may have had fewer events than the old cursor, or more.
    for events_of_new_run in [1, 15] {
        let world = World::default();
        let bridge = started(&world, json!({})).await;
        for number in 0..events_of_new_run {
            world.gateway.say(CHAT, &number.to_string());
        }
        pass(1).await;
        let old: EventQuery = options(json!({"afterCursor": 10}));
        let waited = bridge.wait_for_event(&old, None).await.unwrap();
        assert_eq!(waited.gap.unwrap().earlier_run, Some(true));
        assert_eq!(waited.event.unwrap().text.as_deref(), Some("0"));

        let next = options(json!({"afterCursor": waited.cursor}));
        let page = bridge.poll_events(&next, None).unwrap();
        assert_eq!(page.gap, None);
        assert_eq!(page.events.len(), events_of_new_run - 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_wait_for_a_role_skips_the_others_and_keeps_its_cursor_when_the_time_runs_out() {
    let world = World::default();
    let bridge = started(&world, json!({})).await;
    let agents = json!({"role": "assistant", "content": "the agent"});
    world.gateway.append(CHAT, agents.clone());
    world.gateway.say(CHAT, "a user");
    world.gateway.append(CHAT, agents);

    let mut query: EventQuery = options(json!({"role": "user"}));
    let first = bridge.wait_for_event(&query, None).await.unwrap();
    assert_eq!(first.event.unwrap().text.as_deref(), Some("a user"));
    assert_eq!(first.cursor, 2);

    query.after_cursor = first.cursor;
    let second = bridge.wait_for_event(&query, None).await.unwrap();
    assert!(second.event.is_none());
    assert_eq!(second.cursor, 2);

    query.role = Some("owner".into());
    assert_fails(bridge.poll_events(&query, None), "user or assistant");
}
