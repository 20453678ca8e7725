//! Claude Code's permission prompts.

use serde_json::json;

use super::{CHAT, started, texts};
use crate::bridge::PermissionRequest;
use crate::testing::World;

fn prompt(id: &str) -> PermissionRequest {
    PermissionRequest {
        request_id: id.into(),
        tool_name: "Bash".into(),
        description: "List the files".into(),
        input_preview: r#"{"command":"ls"}"#.into(),
    }
}

#[tokio::test(start_paused = true)]
async fn only_the_owner_settles_a_permission_and_an_unanswered_one_expires() {
    let world = World::default();
    let bridge = started(&world, json!({})).await;
    let answered = bridge.ask_permission(prompt("abcde"));
    let with_bad_id = bridge.ask_permission(prompt("hello"));
    let unanswered = bridge.ask_permission(prompt("fghij"));
    world.gateway.say(CHAT, "yes abcde");
    for text in ["yes abcde now", " No  ABCDE", "yes hello"] {
        world.gateway.say_as_owner(CHAT, text);
    }
    assert_eq!(answered.await, Some(false));
    assert_eq!(with_bad_id.await, None);
    assert_eq!(unanswered.await, None);
    assert_eq!(texts(&bridge), ["yes abcde", "yes abcde now", "yes hello"]);
}
