//! A confined or read-only bridge stays within its bounds, also in a session that several channels
//! share.

use serde_json::json;

use super::{CHAT, SHARED, delivering_world, recipients, started, texts, write};
use crate::bridge::{Bridge, ChatQuestion, MessageQuery, SearchQuery};
use crate::testing::{Inbound, World, assert_fails, options, pass};

fn write_on_slack(world: &World, text: &str) -> String {
    world.gateway.receive(Inbound::direct("slack", "U1", text))
}

async fn snippets(bridge: &Bridge, words: &str) -> Vec<String> {
    let query = SearchQuery {
        words: words.into(),
        ..SearchQuery::default()
    };
    let found = bridge.search(&query).await.unwrap();
    found.results.into_iter().map(|one| one.snippet).collect()
}

fn question() -> ChatQuestion {
    ChatQuestion {
        message: options(json!({"text": "x"})),
        timeout_ms: None,
    }
}

#[tokio::test(start_paused = true)]
async fn an_event_is_judged_by_its_own_channel() {
    let world = delivering_world();
    let bridge = started(&world, json!({"channels": ["telegram"]})).await;
    write(&world, "1", "allowed");
    world.gateway.receive(Inbound {
        keeps_route: true,
        ..Inbound::direct("slack", "U1", "hidden, while the route is allowed")
    });
    write_on_slack(&world, "hidden");
    world.gateway.receive(Inbound {
        keeps_route: true,
        ..Inbound::direct("telegram", "1", "allowed, while the route is not")
    });
    pass(1).await;
    let expected = ["allowed", "allowed, while the route is not"];
    assert_eq!(texts(&bridge), expected);
}

#[tokio::test(start_paused = true)]
async fn another_channels_message_cannot_be_read_found_or_changed() {
    let world = delivering_world();
    write(&world, "1", "first note");
    let mut hidden = String::new();
    for _ in 0..20 {
        hidden = write_on_slack(&world, "hidden note");
    }
    write(&world, "1", "second note");
    let bridge = started(&world, json!({"channels": ["telegram"]})).await;

    let mut query = MessageQuery {
        limit: Some(2),
        before: None,
    };
    let page = bridge.message_page(SHARED, &query).await.unwrap();
    let read: Vec<_> = page
        .messages
        .into_iter()
        .filter_map(|one| one.text)
        .collect();
    assert_eq!(read, ["first note", "second note"]);
    assert_eq!(snippets(&bridge, "note").await, read);
    let conversation = bridge.conversation(SHARED).await.unwrap();
    assert_eq!(conversation.last_message_preview, None);

    query.before = Some(hidden.clone());
    assert_fails(bridge.message_page(SHARED, &query).await, "no message");
    assert_fails(
        bridge.attachments(SHARED, &hidden, None).await,
        "no message",
    );
    assert_fails(bridge.files(SHARED, &hidden).await, "no message");
    // The channel's id for the first hidden message is 2.
    for id in [hidden.as_str(), "2"] {
        assert_fails(bridge.delete_message(SHARED, id).await, "no message");
    }
    assert!(recipients(&world).is_empty());
}

#[tokio::test(start_paused = true)]
async fn the_agents_reply_on_another_channel_stays_hidden_when_the_route_moves() {
    let world = delivering_world();
    let reply = |text: &str| {
        let message = json!({"role": "assistant", "content": text});
        world.gateway.append(SHARED, message)
    };
    let bridge = started(&world, json!({"channels": ["telegram"]})).await;
    write(&world, "1", "first note");
    let allowed = reply("allowed note");
    world.gateway.receive(Inbound {
        keeps_route: true,
        ..Inbound::direct("slack", "U1", "hidden note")
    });
    let hidden = reply("reply to the hidden note");
    write(&world, "1", "last note");
    pass(1).await;

    let expected = ["first note", "allowed note", "last note"];
    assert_eq!(texts(&bridge), expected);
    assert_eq!(snippets(&bridge, "note").await, expected);
    // A page of two starts with the hidden reply.
    for limit in [2, 3] {
        let messages = bridge.messages(SHARED, Some(limit)).await.unwrap();
        let mut read = Vec::new();
        for message in messages {
            read.push(message.to_value()["content"].as_str().unwrap().to_owned());
        }
        assert_eq!(read, expected[3 - limit as usize..].to_vec());
    }
    bridge.attachments(SHARED, &allowed, None).await.unwrap();
    let refused = bridge.attachments(SHARED, &hidden, None).await;
    assert_fails(refused, "no message");
}

#[tokio::test(start_paused = true)]
async fn while_the_route_is_ruled_out_only_a_reply_can_be_sent() {
    let world = delivering_world();
    let allowed = write(&world, "1", "allowed");
    write_on_slack(&world, "hidden");
    let bridge = started(&world, json!({"channels": ["telegram"]})).await;
    assert_fails(bridge.ask(SHARED, &question()).await, "no conversation");
    assert_fails(bridge.mark_read(SHARED).await, "no conversation");

    let reply = options(json!({"text": "x", "replyTo": allowed}));
    bridge.send(SHARED, &reply).await.unwrap();
    assert_eq!(recipients(&world), ["telegram:1"]);
}

#[tokio::test(start_paused = true)]
async fn matches_in_other_conversations_do_not_crowd_out_a_search() {
    let world = delivering_world();
    world.gateway.say(CHAT, "our zebra");
    for _ in 0..30 {
        write(&world, "2", "their zebra");
    }
    let bridge = started(&world, json!({"conversations": [CHAT]})).await;
    assert_eq!(snippets(&bridge, "zebra").await, ["our zebra"]);

    let bridge = started(&world, json!({"conversations": ["none"]})).await;
    assert!(snippets(&bridge, "zebra").await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_read_only_bridge_searches_and_changes_nothing() {
    let world = delivering_world();
    world.gateway.say(CHAT, "a zebra");
    let bridge = started(&world, json!({"readOnly": true})).await;
    assert_eq!(snippets(&bridge, "zebra").await, ["a zebra"]);
    assert_fails(bridge.ask(CHAT, &question()).await, "read-only");
    assert_fails(bridge.mark_read(CHAT).await, "read-only");
    assert_fails(bridge.delete_message(CHAT, "1").await, "read-only");
}
