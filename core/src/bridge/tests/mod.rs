//! The bridge against the fake Gateway.

mod actions;
mod address;
mod approvals;
mod events;
mod link;
mod permissions;
mod publish;
mod reading;

use serde_json::Value;

use super::{Bridge, Event, EventQuery};
use crate::testing::{World, options, pass};

/// The key of a session that one chat has to itself.
const CHAT: &str = "telegram:1";

/// A bridge with these options, which has had time to connect.
async fn started(world: &World, settings: Value) -> Bridge {
    let bridge = world.mcp().bridge(options(settings)).await.unwrap();
    let link = bridge.clone();
    tokio::spawn(async move { link.run(drop).await });
    pass(20).await;
    bridge
}

/// Every event in the queue.
fn events(bridge: &Bridge) -> Vec<Event> {
    let mut events = Vec::new();
    let mut query = EventQuery::default();
    loop {
        let page = bridge.poll_events(&query, Some(200)).unwrap();
        if page.events.is_empty() {
            return events;
        }
        query.after_cursor = page.next_cursor;
        events.extend(page.events);
    }
}

/// The text of every message in the queue.
fn texts(bridge: &Bridge) -> Vec<String> {
    let events = events(bridge).into_iter();
    events.filter_map(|event| event.text).collect()
}
