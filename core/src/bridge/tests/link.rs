//! When the bridge connects again, and when it gives up.

use serde_json::{Value, json};

use super::started;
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
