//! New chats and questions for the agent, which the operator has to allow.

use serde_json::json;

use super::{CHAT, SHARED, delivering_world, recipients, started, write};
use crate::bridge::{AgentQuestion, NewChat};
use crate::testing::{World, assert_fails};

fn new_chat() -> NewChat {
    NewChat {
        channel: "Telegram".into(),
        to: "7".into(),
        account_id: None,
        text: "hello".into(),
    }
}

fn question(session_key: Option<&str>) -> AgentQuestion {
    AgentQuestion {
        text: "Well?".into(),
        session_key: session_key.map(Into::into),
        timeout_ms: Some(5000),
    }
}

fn world_whose_agent_ends_with(run: serde_json::Value) -> World {
    let world = World::default();
    world.gateway.answer_with("chat.send", json!({}));
    world.gateway.answer_with("agent.wait", run);
    world
}

#[tokio::test(start_paused = true)]
async fn each_needs_its_own_permission_and_no_bound_that_it_would_break() {
    let world = delivering_world();
    for (settings, reason) in [
        (json!({"allowAgent": true}), "not allowed"),
        (
            json!({"allowNewChats": true, "readOnly": true}),
            "read-only",
        ),
        (
            json!({"allowNewChats": true, "channels": ["slack"]}),
            "does not serve",
        ),
        (
            json!({"allowNewChats": true, "conversations": ["*"]}),
            "confined",
        ),
    ] {
        let bridge = started(&world, settings).await;
        assert_fails(bridge.start_chat(&new_chat()).await, reason);
    }
    for (settings, reason) in [
        (json!({"allowNewChats": true}), "not allowed"),
        (json!({"allowAgent": true, "readOnly": true}), "read-only"),
        (json!({"allowAgent": true, "channels": ["*"]}), "confined"),
    ] {
        let bridge = started(&world, settings).await;
        assert_fails(bridge.ask_agent(&question(None)).await, reason);
    }
    assert!(world.gateway.state().changes.is_empty());
}

#[tokio::test(start_paused = true)]
async fn the_first_message_to_a_new_chat_can_be_changed_later() {
    let world = delivering_world();
    let bridge = started(&world, json!({"allowNewChats": true})).await;
    let result = bridge.start_chat(&new_chat()).await.unwrap();
    assert_eq!(result.to_value()["messageId"], "900");
    assert_eq!(world.gateway.state().changes[0].get("sessionKey"), None);

    write(&world, "2", "from a guest");
    bridge.delete_message(SHARED, "900").await.unwrap();
    assert_eq!(recipients(&world), ["7", "7"]);
}

#[tokio::test(start_paused = true)]
async fn the_agent_answers_in_a_session_of_its_own() {
    let run = json!({"status": "ok", "terminalReply": {"text": "Yes."}});
    let world = world_whose_agent_ends_with(run);
    let bridge = started(&world, json!({"allowAgent": true})).await;
    let first = bridge.ask_agent(&question(None)).await.unwrap();
    assert_eq!(first.answer.as_deref(), Some("Yes."));

    let follow_up = question(Some(&first.session_key));
    bridge.ask_agent(&follow_up).await.unwrap();
    let refused = bridge.ask_agent(&question(Some(CHAT))).await;
    assert_fails(refused, "one of its earlier answers");
    let changes = &world.gateway.state().changes;
    assert_eq!(changes.len(), 2);
    for change in changes {
        assert_eq!(change["sessionKey"], first.session_key);
        assert_eq!(change["deliver"], false);
    }
}

#[tokio::test(start_paused = true)]
async fn a_commands_answer_is_read_from_the_transcript() {
    let world = world_whose_agent_ends_with(json!({"status": "ok"}));
    let key = "openclaw-mcp-1";
    let answer = json!({"role": "assistant", "content": "All is well."});
    world.gateway.append(key, answer);
    let bridge = started(&world, json!({"allowAgent": true})).await;
    let answered = bridge.ask_agent(&question(Some(key))).await.unwrap();
    assert_eq!(answered.answer.as_deref(), Some("All is well."));
}

#[tokio::test(start_paused = true)]
async fn a_turn_that_fails_or_does_not_end_is_an_error() {
    for (run, reason) in [
        (json!({"status": "error", "error": "no model"}), "no model"),
        (json!({"status": "timeout"}), "may still be working"),
    ] {
        let world = world_whose_agent_ends_with(run);
        let bridge = started(&world, json!({"allowAgent": true})).await;
        assert_fails(bridge.ask_agent(&question(None)).await, reason);
    }
}
