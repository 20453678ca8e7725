//! The bridge against the fake Gateway.

mod actions;
mod address;
mod approvals;
mod asking;
mod confinement;
mod cursors;
mod events;
mod link;
mod link_status;
mod outreach;
mod permissions;
mod publish;
mod reading;
mod recipients;

use serde_json::{Value, json};

use super::{Bridge, Event, EventQuery};
use crate::testing::{Inbound, World, options, pass};

/// The key of a session that one chat has to itself.
const CHAT: &str = "agent:main:telegram:direct:1";
const SHARED: &str = Inbound::SHARED_SESSION;

/// A world whose Gateway delivers every message, with the channel's id `900`.
fn delivering_world() -> World {
    let world = World::default();
    world
        .gateway
        .answer_with("send", json!({"messageId": "900"}));
    world.gateway.answer_with("message.action", json!({}));
    world
}

/// A person writes on Telegram, in the session that all direct chats share.
/// Returns the message's id.
fn write(world: &World, sender_id: &str, text: &str) -> String {
    let message = Inbound::direct("telegram", sender_id, text);
    world.gateway.receive(message)
}

/// The chat of each send and each action so far.
fn recipients(world: &World) -> Vec<String> {
    let mut recipients = Vec::new();
    for change in &world.gateway.state().changes {
        let to = change.get("to").unwrap_or(&change["params"]["to"]);
        recipients.push(to.as_str().unwrap().into());
    }
    recipients
}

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
