//! Sending, and acting on a message.

use serde_json::json;

use super::{CHAT, events, started};
use crate::testing::{World, assert_fails, options, pass};
use crate::{RawJson, Result};

/// Sends a message, and ends the connection this long into the call.
/// `boot_id` is the Gateway's from then on.
async fn interrupted_send(world: &World, after_ms: u64, boot_id: &'static str) -> Result<RawJson> {
    world.gateway.say(CHAT, "hello");
    world.gateway.answer_with("send", json!({"messageId": "9"}));
    let bridge = started(world, json!({})).await;
    let gateway = world.gateway.clone();
    tokio::spawn(async move {
        pass(after_ms).await;
        tokio::task::yield_now().await;
        gateway.state().boot_id = boot_id.into();
        gateway.disconnect();
    });
    bridge.send(CHAT, &options(json!({"text": "once"}))).await
}

#[tokio::test(start_paused = true)]
async fn an_interrupted_send_arrives_once() {
    for after_ms in 0..4 {
        let world = World::default();
        interrupted_send(&world, after_ms, "").await.unwrap();
        let changes = world.gateway.state().changes.len();
        assert_eq!(changes, 1, "after {after_ms} ms");
    }
}

#[tokio::test(start_paused = true)]
async fn an_interrupted_send_is_not_repeated_on_a_restarted_gateway() {
    let world = World::default();
    let outcome = interrupted_send(&world, 3, "restarted").await;
    assert_fails(outcome, "It was not repeated");
    assert_eq!(world.gateway.state().changes.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn an_action_uses_the_stored_route_and_a_refusal_inside_its_result_is_an_error() {
    let world = World::default();
    let bridge = started(&world, json!({})).await;
    world.gateway.say(CHAT, "hello");
    let refusal = json!({"ok": false, "hint": "No such emoji."});
    world.gateway.answer_with("message.action", refusal);
    pass(1).await;
    let id = events(&bridge).remove(0).message_id.unwrap();
    let outcome = bridge.react(CHAT, &id, "x", false).await;
    assert_fails(outcome, "The channel refused: No such emoji.");
    assert_eq!(
        world.gateway.state().changes[0]["params"],
        json!({"emoji": "x", "remove": false, "messageId": "1", "to": "telegram:1"})
    );
}

#[tokio::test(start_paused = true)]
async fn a_session_without_a_route_cannot_be_sent_to() {
    let world = World::default();
    world.gateway.say("unrouted", "hello");
    let bridge = started(&world, json!({})).await;
    let message = options(json!({"text": "x"}));
    assert_fails(bridge.send("unrouted", &message).await, "no stored route");
}

#[tokio::test(start_paused = true)]
async fn a_channel_id_does_not_reach_from_one_thread_into_another() {
    let world = World::default();
    let first_topic = "agent:main:telegram:group:-1:topic:5";
    let second_topic = "agent:main:telegram:group:-1:topic:7";
    for key in [first_topic, second_topic, second_topic] {
        world.gateway.say(key, "hello");
    }
    world.gateway.answer_with("message.action", json!({}));
    let bridge = started(&world, json!({})).await;
    let outcome = bridge.delete_message(first_topic, "2").await;
    assert_fails(outcome, "no message with the id 2");
    bridge.delete_message(second_topic, "2").await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_message_that_has_not_reached_the_chat_is_never_reported_as_sent() {
    let world = World::default();
    world.gateway.say(CHAT, "hello");
    let bridge = started(&world, json!({})).await;
    let message = options(json!({"text": "x"}));
    for (answer, truth) in [
        (
            json!({"status": "suppressed", "reason": "hook"}),
            "suppressed it: hook",
        ),
        (
            json!({"status": "suppressed", "reason": "adapter_returned_no_identity"}),
            "may or may not",
        ),
        (json!({"deliveryStatus": "suppressed"}), "was not sent"),
        (json!({"deliveryStatus": "failed"}), "refused"),
        (json!({"deliveryStatus": "partial_failed"}), "Only a part"),
        (json!({"status": "delivery_queued"}), "has queued it"),
    ] {
        world.gateway.answer_with("send", answer);
        assert_fails(bridge.send(CHAT, &message).await, truth);
    }
    for (details, truth) in [
        (json!({"code": "OUTBOUND_DELIVERY_QUEUED"}), "has queued it"),
        (json!({"partialDelivery": {}}), "Only a part"),
    ] {
        let refusal = options(json!({"code": "UNAVAILABLE", "details": details}));
        world.gateway.state().refusals.insert("send", refusal);
        assert_fails(bridge.send(CHAT, &message).await, truth);
    }
}
