//! In a session that several chats share, nothing reaches the wrong one.

use serde_json::json;

use super::{CHAT, SHARED, delivering_world, events, recipients, started, write};
use crate::bridge::OutgoingMessage;
use crate::testing::{Inbound, assert_fails, options, pass};

fn reply_to(id: &str) -> OutgoingMessage {
    options(json!({"text": "a reply", "replyTo": id}))
}

/// A direct message on a channel whose address for a chat does not follow from the sender.
fn from_matrix_room(room: &str, sender: &str) -> Inbound {
    Inbound {
        to: format!("room:{room}"),
        ..Inbound::direct("matrix", sender, "hello")
    }
}

#[tokio::test(start_paused = true)]
async fn whatever_names_a_message_goes_to_its_own_chat() {
    let world = delivering_world();
    let owners = write(&world, "1", "from the owner");
    write(&world, "2", "from a guest");
    let bridge = started(&world, json!({})).await;
    bridge.react(SHARED, &owners, "x", false).await.unwrap();
    bridge.delete_message(SHARED, &owners).await.unwrap();
    // The channel's id for the owner's message is 1.
    bridge.delete_message(SHARED, "1").await.unwrap();
    let result = bridge.send(SHARED, &reply_to(&owners)).await.unwrap();
    assert_eq!(result.to_value()["to"], "telegram:1");
    assert_eq!(recipients(&world), ["telegram:1"; 4]);
}

#[tokio::test(start_paused = true)]
async fn a_sent_message_is_changed_where_it_went() {
    let world = delivering_world();
    write(&world, "1", "from the owner");
    let bridge = started(&world, json!({})).await;
    let message = options(json!({"text": "for the owner"}));
    bridge.send(SHARED, &message).await.unwrap();
    let in_transcript = events(&bridge).remove(0).message_id.unwrap();
    write(&world, "2", "from a guest");
    for id in ["900", &in_transcript] {
        bridge.edit_message(SHARED, id, "edited").await.unwrap();
    }
    assert_eq!(recipients(&world), ["telegram:1"; 3]);
}

#[tokio::test(start_paused = true)]
async fn after_a_restart_a_sent_id_works_only_in_one_chats_own_session() {
    let world = delivering_world();
    write(&world, "1", "hello");
    world.gateway.say(CHAT, "hello");
    let bridge = started(&world, json!({})).await;
    assert_fails(bridge.delete_message(SHARED, "900").await, "no message");
    bridge.delete_message(CHAT, "900").await.unwrap();
    assert_eq!(recipients(&world), ["telegram:1"]);
}

#[tokio::test(start_paused = true)]
async fn an_id_that_two_chats_use_is_refused() {
    let world = delivering_world();
    for sender_id in ["1", "2"] {
        world.gateway.receive(Inbound {
            channel_message_id: Some("7".into()),
            ..Inbound::direct("telegram", sender_id, "hello")
        });
    }
    let bridge = started(&world, json!({})).await;
    assert_fails(bridge.delete_message(SHARED, "7").await, "Several chats");
    assert!(recipients(&world).is_empty());
}

#[tokio::test(start_paused = true)]
async fn each_known_channel_has_its_own_form_of_address() {
    for (channel, sender_id, address) in [
        ("discord", "42", "user:42"),
        ("slack", "U42", "user:U42"),
        ("whatsapp", "+15550100", "+15550100"),
        ("signal", "+15550100", "+15550100"),
        ("imessage", "+15550100", "imessage:+15550100"),
    ] {
        let world = delivering_world();
        let message = Inbound::direct(channel, sender_id, "hello");
        let id = world.gateway.receive(message);
        write(&world, "2", "from a guest");
        let bridge = started(&world, json!({})).await;
        bridge.send(SHARED, &reply_to(&id)).await.unwrap();
        assert_eq!(recipients(&world), [address]);
        assert_eq!(world.gateway.state().changes[0]["channel"], channel);
    }
}

#[tokio::test(start_paused = true)]
async fn on_another_channel_only_the_routes_chat_can_be_reached() {
    let world = delivering_world();
    let earlier = world.gateway.receive(from_matrix_room("!a:x", "@a:x"));
    let last = world.gateway.receive(from_matrix_room("!b:x", "@b:x"));
    let bridge = started(&world, json!({})).await;
    let refused = bridge.send(SHARED, &reply_to(&earlier)).await;
    assert_fails(refused, "session.dmScope");
    bridge.send(SHARED, &reply_to(&last)).await.unwrap();
    assert_eq!(recipients(&world), ["room:!b:x"]);
}

#[tokio::test(start_paused = true)]
async fn a_groups_message_in_the_shared_session_is_not_answered_in_private() {
    let world = delivering_world();
    let in_group = world.gateway.receive(Inbound {
        to: "telegram:-5".into(),
        kind: "group".into(),
        peer_id: "-5".into(),
        ..Inbound::direct("telegram", "1", "in a group")
    });
    let bridge = started(&world, json!({})).await;
    bridge.react(SHARED, &in_group, "x", false).await.unwrap();
    write(&world, "1", "in private");
    let refused = bridge.react(SHARED, &in_group, "x", false).await;
    assert_fails(refused, "does not say which one");
    assert_eq!(recipients(&world), ["telegram:-5"]);
}

#[tokio::test(start_paused = true)]
async fn a_send_along_the_route_says_who_got_it_and_can_expect_a_chat() {
    let world = delivering_world();
    write(&world, "1", "from the owner");
    write(&world, "2", "from a guest");
    let bridge = started(&world, json!({})).await;
    for expected in ["telegram:1", ""] {
        let message = options(json!({"text": "x", "expectTo": expected}));
        let refused = bridge.send(SHARED, &message).await;
        assert_fails(refused, "it would go to telegram:2");
    }
    assert!(recipients(&world).is_empty());

    let expecting = options(json!({"text": "x", "expectTo": "telegram:2"}));
    bridge.send(SHARED, &expecting).await.unwrap();
    let plain = options(json!({"text": "y"}));
    let result = bridge.send(SHARED, &plain).await.unwrap().to_value();
    assert_eq!(result["to"], "telegram:2");
    assert!(result["note"].as_str().unwrap().contains("telegram:2"));
}

#[tokio::test(start_paused = true)]
async fn an_event_names_its_own_chat_or_none_also_when_it_is_caught_up() {
    for is_caught_up in [false, true] {
        let world = delivering_world();
        let gateway = &world.gateway;
        let bridge = started(&world, json!({})).await;
        if is_caught_up {
            gateway.disconnect();
        }
        write(&world, "3", "moves the route");
        for mut message in [
            Inbound::direct("telegram", "1", "hello"),
            from_matrix_room("!a:x", "@a:x"),
        ] {
            message.keeps_route = true;
            gateway.receive(message);
        }
        gateway.append(SHARED, json!({"role": "user", "content": "an operator"}));
        pass(1000).await;

        let events = events(&bridge);
        let chats: Vec<_> = events.iter().map(|event| event.to.as_deref()).collect();
        assert_eq!(chats, [Some("telegram:3"), Some("telegram:1"), None, None]);
        assert_eq!(events[1].conversation.as_ref().unwrap().to, "telegram:1");
    }
}
