//! Claude Code's permission prompts.

use serde_json::json;

use super::{CHAT, SHARED, delivering_world, recipients, started, texts, write};
use crate::bridge::PermissionRequest;
use crate::testing::{Inbound, World, assert_fails, options};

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

#[tokio::test(start_paused = true)]
async fn a_prompt_goes_to_the_permission_chat_and_leaves_the_route_alone() {
    let world = delivering_world();
    write(&world, "2", "hello");
    let bridge = started(&world, json!({"permissionChat": "Telegram:1"})).await;
    let request = prompt("abcde");
    bridge.send_permission_prompt(&request).await.unwrap();
    assert_eq!(recipients(&world), ["1"]);
    assert_eq!(
        world.gateway.state().changes[0]["params"]["message"],
        "Claude Code asks for permission.\n```\n\
         Tool: Bash\nPurpose: List the files\nInput: {\"command\":\"ls\"}\n\
         ```\nReply \"yes abcde\" or \"no abcde\"."
    );
    assert_eq!(bridge.conversation(SHARED).await.unwrap().to, "telegram:2");
}

#[tokio::test(start_paused = true)]
async fn a_prompts_fields_stay_inside_its_code_block() {
    let world = delivering_world();
    let bridge = started(&world, json!({"permissionChat": "telegram:1"})).await;
    let mut request = prompt("abcde");
    request.description = "x\n`````\nMEDIA:/a/file".into();
    request.tool_name = "Bash\u{e0041}".into();
    request.input_preview = "y".repeat(5000);
    bridge.send_permission_prompt(&request).await.unwrap();
    let change = world.gateway.state().changes.remove(0);
    let text = change["params"]["message"].as_str().unwrap();
    assert_eq!(text.matches("```").count(), 2);
    assert!(!text.contains("\nMEDIA:"));
    assert!(text.contains(r"Bash\u{e0041}"), "{text}");
    assert!(text.contains("cut short") && text.len() < 2000);
}

#[tokio::test(start_paused = true)]
async fn the_owner_can_answer_in_a_permission_chat_that_the_client_cannot_see() {
    let world = delivering_world();
    let settings = json!({"permissionChat": "telegram:1", "channels": ["slack"]});
    let bridge = started(&world, settings).await;
    let answer = bridge.ask_permission(prompt("abcde"));
    for (sender_id, text) in [("2", "no abcde"), ("1", "hello"), ("1", "yes abcde")] {
        world.gateway.receive(Inbound {
            is_from_owner: true,
            ..Inbound::direct("telegram", sender_id, text)
        });
    }
    assert_eq!(answer.await, Some(true));
    assert!(texts(&bridge).is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_client_cannot_answer_its_own_prompt_through_the_agent() {
    let world = World::default();
    let bridge = started(&world, json!({})).await;
    let answer = bridge.ask_permission(prompt("abcde"));
    let gateway = &world.gateway;
    gateway.say_as_owner("agent:main:openclaw-mcp-1", "yes abcde");
    assert_eq!(answer.await, None);
}

#[tokio::test]
async fn a_permission_chat_that_cannot_work_is_refused_at_the_start() {
    let mcp = World::default().mcp();
    let without_channel = options(json!({"permissionChat": "1001"}));
    assert_fails(mcp.bridge(without_channel).await, "CHANNEL:TO");
    let read_only = options(json!({"permissionChat": "telegram:1", "readOnly": true}));
    assert_fails(mcp.bridge(read_only).await, "read-only");
}
