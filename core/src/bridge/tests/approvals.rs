//! The list of open approvals.

use serde_json::json;

use super::{CHAT, started};
use crate::bridge::{ApprovalKind, Bridge, Decision};
use crate::testing::{World, assert_fails, pass};

async fn open_ids(bridge: &Bridge) -> Vec<String> {
    let open = bridge.open_approvals().await.unwrap();
    open.approvals.into_iter().map(|one| one.id).collect()
}

#[tokio::test(start_paused = true)]
async fn approvals_from_before_are_listed_confined_and_expire() {
    let world = World::default();
    let expires = world.ports().clock.now_ms() + 60_000;
    let other_chat = "agent:main:slack:direct:1";
    let listed = json!([
        {"id": "ours", "request": {"sessionKey": CHAT}, "expiresAtMs": expires},
        {"id": "theirs", "request": {"sessionKey": other_chat}, "expiresAtMs": expires},
    ]);
    world.gateway.answer_with("exec.approval.list", listed);
    let bridge = started(&world, json!({"conversations": ["*:TELEGRAM:*"]})).await;
    assert_eq!(open_ids(&bridge).await, ["ours"]);

    let response = bridge.respond(ApprovalKind::Exec, "theirs", Decision::AllowOnce);
    assert_fails(response.await, "No approval");
    assert!(world.gateway.state().changes.is_empty());

    pass(60_000).await;
    assert!(open_ids(&bridge).await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_refused_list_is_asked_for_again_and_never_shown_as_empty() {
    let world = World::default();
    let listed = json!([{"id": "open"}]);
    world.gateway.answer_with("exec.approval.list", listed);
    world.gateway.state().busy_for = [("exec.approval.list", 100)].into();
    let bridge = started(&world, json!({})).await;
    assert_fails(bridge.open_approvals().await, "busy or starting");

    world.gateway.state().busy_for.clear();
    assert_eq!(open_ids(&bridge).await, ["open"]);
}
