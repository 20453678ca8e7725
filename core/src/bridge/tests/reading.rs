//! Listing conversations and reading their messages.

use serde_json::{Value, json};

use super::started;
use crate::bridge::Bridge;
use crate::testing::{World, options};

async fn listed_keys(bridge: &Bridge, query: Value) -> Vec<String> {
    let found = bridge.conversations(&options(query)).await.unwrap();
    found.into_iter().map(|one| one.session_key).collect()
}

#[tokio::test(start_paused = true)]
async fn a_limit_counts_conversations_across_pages() {
    let world = World::default();
    for key in ["slack:1", "telegram:1", "slack:2"] {
        world.gateway.say(key, "hello");
    }
    for number in 0..450 {
        world.gateway.say(&format!("unrouted-{number}"), "hello");
    }
    let bridge = started(&world, json!({})).await;
    let keys = listed_keys(&bridge, json!({"limit": 2, "channel": "Slack"})).await;
    assert_eq!(keys, ["slack:2", "slack:1"]);
}
