//! When the bridge connects again, and when it gives up.

use serde_json::{Value, json};

use super::{CHAT, started};
use crate::testing::{World, assert_fails, options, pass};

/// Ends the connection, and refuses every new one in this way.
fn refuse(world: &World, refusal: Value) {
    world.gateway.state().refusal = Some(options(refusal));
    world.gateway.disconnect();
}

#[tokio::test(start_paused = true)]
async fn an_absent_gateway_is_tried_again() {
    let world = World::default();
    world.gateway.state().is_down = true;
    let bridge = started(&world, json!({})).await;
    assert_fails(bridge.open_approvals().await, "cannot be reached");

    pass(60_000).await;
    world.gateway.state().is_down = false;
    bridge.open_approvals().await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_pending_pairing_names_its_command_and_is_tried_again() {
    let world = World::default();
    let bridge = started(&world, json!({})).await;
    let refusal = json!({"code": "NOT_PAIRED", "details": {"requestId": "r1"}});
    refuse(&world, refusal);
    pass(2000).await;
    assert_fails(bridge.open_approvals().await, "openclaw devices approve r1");

    world.gateway.state().refusal = None;
    bridge.open_approvals().await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_wrong_secret_is_not_shown_or_tried_again() {
    let world = World::default();
    let bridge = started(&world, json!({"token": "s3cret"})).await;
    let refusal = json!({"code": "AUTH_TOKEN_MISMATCH", "message": "not s3cret"});
    refuse(&world, refusal);
    pass(600_000).await;
    let outcome = bridge.open_approvals().await;
    assert_fails(outcome, "(AUTH_TOKEN_MISMATCH): not ***");
    assert_eq!(world.gateway.state().dials.len(), 2);
}

#[tokio::test(start_paused = true)]
async fn only_a_wrong_secret_or_version_ends_the_attempts() {
    for (code, is_tried_again) in [
        ("DEVICE_AUTH_SIGNATURE_EXPIRED", true),
        ("AUTH_TAILSCALE_WHOIS_FAILED", true),
        ("UNAVAILABLE", true),
        ("A_CODE_OF_A_LATER_RELEASE", true),
        ("AUTH_PASSWORD_MISMATCH", false),
        ("PROTOCOL_MISMATCH", false),
    ] {
        let world = World::default();
        let bridge = started(&world, json!({})).await;
        let refusal = json!({"code": "INVALID_REQUEST", "details": {"code": code}});
        refuse(&world, refusal);
        pass(60_000).await;
        let attempts = world.gateway.state().dials.len();
        assert!(attempts < 12, "{code} was tried {attempts} times");

        world.gateway.state().refusal = None;
        pass(20_000).await;
        assert_eq!(bridge.outage().is_none(), is_tried_again, "{code}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_busy_gateway_is_asked_again_after_the_pause_that_it_names() {
    let world = World::default();
    world.gateway.say(CHAT, "hello");
    world.gateway.answer_with("send", json!({"messageId": "9"}));
    let bridge = started(&world, json!({})).await;
    world.gateway.state().busy_for = [("sessions.describe", 1), ("send", 2)].into();
    let started_at = tokio::time::Instant::now();
    let message = options(json!({"text": "once"}));
    bridge.send(CHAT, &message).await.unwrap();
    assert_eq!(started_at.elapsed().as_secs(), 6);
    assert_eq!(world.gateway.state().changes.len(), 1);

    world.gateway.state().busy_for = [("sessions.get", 100)].into();
    assert_fails(bridge.messages(CHAT, None).await, "busy or starting");
}

fn world_behind_a_proxy(url: &str) -> World {
    let world = World::default();
    let remote = json!({"url": url, "edgeAuth": {"Access-Token": "${EDGE}"}});
    let gateway = json!({"mode": "remote", "remote": remote});
    world.config.replace(json!({"gateway": gateway}));
    world.host.set_variable("EDGE", "first");
    world
}

/// The headers of each attempt to connect, as `name: value`.
fn sent_headers(world: &World) -> Vec<String> {
    let state = world.gateway.state();
    let headers = state.dials.iter().flat_map(|dial| &dial.headers);
    headers
        .map(|(name, value)| format!("{name}: {}", value.expose()))
        .collect()
}

#[tokio::test(start_paused = true)]
async fn the_headers_for_a_proxy_are_resolved_for_each_connection() {
    let world = world_behind_a_proxy("wss://far.example/gateway");
    started(&world, json!({})).await;
    world.host.set_variable("EDGE", "second");
    world.gateway.disconnect();
    pass(1000).await;
    let expected = ["Access-Token: first", "Access-Token: second"];
    assert_eq!(sent_headers(&world), expected);
}

#[tokio::test(start_paused = true)]
async fn the_headers_for_a_proxy_go_only_to_its_url_and_only_over_tls() {
    let world = world_behind_a_proxy("wss://far.example/gateway");
    for url in [
        "wss://other.example/gateway",
        "wss://far.example:444/gateway",
        "wss://far.example/other",
    ] {
        let bridge = started(&world, json!({"url": url})).await;
        assert!(bridge.outage().is_none());
    }
    assert!(sent_headers(&world).is_empty());

    let world = world_behind_a_proxy("ws://127.0.0.1:1");
    let bridge = started(&world, json!({})).await;
    assert_fails(bridge.open_approvals().await, "only over TLS");
    assert!(world.gateway.state().dials.is_empty());
}
