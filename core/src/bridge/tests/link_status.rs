//! What a program is told of the link, and its way to retry.

use serde_json::json;

use super::started;
use crate::testing::{World, options, pass};
use crate::{ErrorKind, LinkState};

#[tokio::test(start_paused = true)]
async fn a_follower_sees_each_state_and_then_the_end() {
    let world = World::default();
    let bridge = started(&world, json!({})).await;
    let followed = bridge.clone();
    let follower = tokio::spawn(async move {
        let mut states = Vec::new();
        let mut revision = None;
        while let Some(status) = followed.follow_link(revision).await {
            states.push(status.state);
            revision = Some(status.revision);
        }
        states
    });
    pass(1).await;
    world.gateway.disconnect();
    pass(2000).await;
    bridge.close();

    let mut states = follower.await.unwrap();
    // The fake Gateway may accept a connection before the follower runs again.
    states.retain(|state| *state != LinkState::Connecting);
    let expected = [
        LinkState::Up,
        LinkState::Down,
        LinkState::Up,
        LinkState::Closed,
    ];
    assert_eq!(states, expected);
}

#[tokio::test(start_paused = true)]
async fn a_pairing_request_stays_shown_through_the_attempts() {
    let world = World::default();
    let refusal = json!({"code": "NOT_PAIRED", "details": {"requestId": "r1"}});
    world.gateway.state().refusal = Some(options(refusal));
    let bridge = started(&world, json!({})).await;
    let status = bridge.link_status();
    assert_eq!(status.state, LinkState::WaitingForPairing);
    assert_eq!(status.pairing_request_id.as_deref(), Some("r1"));

    pass(60_000).await;
    assert!(world.gateway.state().dials.len() > 2);
    assert_eq!(bridge.link_status(), status);

    world.gateway.state().refusal = None;
    pass(20_000).await;
    assert_eq!(bridge.link_status().state, LinkState::Up);
    assert_eq!(bridge.link_status().pairing_request_id, None);
}

#[tokio::test(start_paused = true)]
async fn a_link_that_is_down_tries_again_at_the_time_that_it_names() {
    let world = World::default();
    let refusal = json!({"code": "AUTH_RATE_LIMITED"});
    world.gateway.state().refusal = Some(options(refusal));
    let bridge = started(&world, json!({})).await;
    let status = bridge.link_status();
    assert_eq!(status.state, LinkState::Down);

    pass(status.retry_at_ms.unwrap() - bridge.now_ms() - 10).await;
    assert_eq!(world.gateway.state().dials.len(), 1);
    pass(20).await;
    assert_eq!(world.gateway.state().dials.len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_refused_link_tries_once_for_each_request() {
    let world = World::default();
    let refusal = json!({"code": "AUTH_TOKEN_MISMATCH"});
    world.gateway.state().refusal = Some(options(refusal));
    let bridge = started(&world, json!({})).await;
    let status = bridge.link_status();
    assert_eq!(status.state, LinkState::Refused);
    assert_eq!(status.error_kind, Some(ErrorKind::Unauthorized));
    assert_eq!(status.retry_at_ms, None);

    bridge.retry_link();
    pass(600_000).await;
    assert_eq!(world.gateway.state().dials.len(), 2);

    world.gateway.state().refusal = None;
    bridge.retry_link();
    pass(20).await;
    assert_eq!(bridge.link_status().state, LinkState::Up);
}

#[tokio::test(start_paused = true)]
async fn a_retry_keeps_a_working_connection_and_replaces_a_silent_one() {
    let world = World::default();
    let bridge = started(&world, json!({})).await;
    bridge.retry_link();
    pass(6000).await;
    assert_eq!(world.gateway.state().dials.len(), 1);

    world.gateway.state().is_silent = true;
    bridge.retry_link();
    pass(20).await;
    world.gateway.state().is_silent = false;
    pass(6000).await;
    assert_eq!(world.gateway.state().dials.len(), 2);
    assert_eq!(bridge.link_status().state, LinkState::Up);
}
