//! Which calls are held, and who decides them.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::{call, runtime_of, world_with};
use crate::base::sync::Guarded;
use crate::connections::Caller;
use crate::ports::ApprovalAnswer::{Allow, Deny};
use crate::ports::{
    ActivityQuery, ActivityStore, ApprovalAnswer, Approver, HeldCall, Listener, Reply, RpcError,
};
use crate::testing::{World, assert_fails, object, options, pass};
use crate::{OpenClawMcp, RawJson, RawObject, Result, Runtime};

/// Starts a call of `s__wipe`, and lets it get as far as it can.
async fn begin(runtime: &Runtime, arguments: Value) -> JoinHandle<Result<RawJson>> {
    let runtime = runtime.clone();
    let calling = async move { runtime.call("s__wipe", object(arguments), None).await };
    let call = tokio::spawn(calling);
    pass(100).await;
    call
}

async fn held(world: &World) -> Vec<HeldCall> {
    world.mcp().held_calls().await.unwrap()
}

async fn answer_first(world: &World, answer: ApprovalAnswer) {
    let id = &held(world).await[0].id;
    world.mcp().answer_held_call(id, answer).await.unwrap();
}

#[test]
fn a_tool_is_held_by_its_name_or_for_lack_of_a_harmless_annotation() {
    let guards = options(json!({"ask": ["Send*"], "askDestructive": true}));
    for (name, annotations, is_held) in [
        ("t", json!(null), true),
        ("t", json!({"readOnlyHint": false}), true),
        ("t", json!({"readOnlyHint": "true"}), true),
        ("t", json!({"idempotentHint": true}), true),
        ("t", json!({"readOnlyHint": true}), false),
        ("t", json!({"destructiveHint": false}), false),
        ("send_mail", json!({"readOnlyHint": true}), true),
    ] {
        let definition = RawObject::of(&json!({"annotations": annotations}));
        let holds = crate::guard::holds(&guards, name, &definition);
        assert_eq!(holds, is_held, "{name} {annotations}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_answer_covers_one_call_and_other_calls_go_on() {
    let world = world_with(json!({"ask": ["wipe"]}));
    let server = world.servers.add("x", &["wipe", "look"]);
    let runtime = runtime_of(&world).await;
    let first = begin(&runtime, json!({"disk": 1})).await;
    let second = begin(&runtime, json!({"disk": 1})).await;
    call(&runtime, "look").await.unwrap();
    // This is longer than the server's own timeout.
    pass(90_000).await;
    let id = &held(&world).await[0].id;
    answer_first(&world, Allow).await;
    assert_fails(world.mcp().answer_held_call(id, Deny).await, "No call");
    first.await.unwrap().unwrap();

    assert_eq!(held(&world).await[0].arguments.as_str(), r#"{"disk":1}"#);
    answer_first(&world, Deny).await;
    assert_fails(second.await.unwrap(), "the user denied this call");
    assert_eq!(server.lock().calls, ["look", "wipe"]);
}

#[tokio::test(start_paused = true)]
async fn the_catalog_says_which_tools_are_held() {
    let world = world_with(json!({"ask": ["wipe"]}));
    world.servers.add("x", &["wipe", "look"]);
    let catalog = runtime_of(&world).await.catalog().await;
    let held_tools = catalog.tools.iter().filter(|tool| tool.needs_approval);
    let names: Vec<_> = held_tools.map(|tool| tool.name.as_str()).collect();
    assert_eq!(catalog.tools.len(), 2);
    assert_eq!(names, ["s__wipe"]);
}

#[tokio::test(start_paused = true)]
async fn silence_cancelling_and_a_changed_server_run_nothing() {
    let world = world_with(json!({"ask": ["*"]}));
    let server = world.servers.add("x", &["wipe"]);
    let other = world.servers.add("y", &["wipe"]);
    let runtime = runtime_of(&world).await;

    let unanswered = begin(&runtime, json!({})).await;
    pass(119_000).await;
    assert!(!unanswered.is_finished());
    assert_fails(unanswered.await.unwrap(), "nobody answered in two minutes");

    begin(&runtime, json!({})).await.abort();
    pass(1).await;
    assert_eq!(held(&world).await, []);

    let huge = begin(&runtime, json!({"text": "x".repeat(4 << 20)})).await;
    assert_fails(huge.await.unwrap(), "limit of 4 MiB");

    let outdated = begin(&runtime, json!({})).await;
    let replacement = options(json!({"command": "y"}));
    world.mcp().set("s", replacement).await.unwrap();
    runtime.reload().await.unwrap();
    answer_first(&world, Allow).await;
    assert_fails(outdated.await.unwrap(), "has just changed");

    assert!(server.lock().calls.is_empty());
    assert!(other.lock().calls.is_empty());
    let records = world.activity.records(&ActivityQuery::default()).await;
    let decisions = records
        .unwrap()
        .into_iter()
        .filter_map(|record| record.approval);
    assert_eq!(
        Vec::from_iter(decisions),
        ["expired", "cancelled", "allowed"]
    );
}

#[tokio::test(start_paused = true)]
async fn closing_the_runtime_ends_a_held_call() {
    let world = world_with(json!({"ask": ["wipe"]}));
    let server = world.servers.add("x", &["wipe"]);
    let named = options(json!({"clientName": "script"}));
    let runtime = world.mcp().runtime(named).await.unwrap();
    let waiting = begin(&runtime, json!({})).await;
    assert_eq!(held(&world).await.len(), 1);

    runtime.close().await;
    pass(1).await;
    assert!(waiting.is_finished());
    assert_fails(waiting.await.unwrap(), "the call was cancelled");
    assert_eq!(held(&world).await, []);
    assert!(server.lock().calls.is_empty());
    let mut records = world
        .mcp()
        .activity(&ActivityQuery::default())
        .await
        .unwrap();
    records.retain(|record| record.approval.is_none());
    assert_eq!(records[0].outcome, "cancelled");
}

/// An MCP client that gives one reply to every question.
struct Client {
    reply: Reply,
    questions: Guarded<Vec<String>>,
}

#[async_trait]
impl Listener for Client {
    fn notified(&self, _method: &str, _params: RawObject) {}

    async fn asked(&self, _method: &str, params: RawObject) -> Reply {
        // Codex would accept a form without fields by itself.
        let form: Value = params.get("requestedSchema").unwrap();
        assert_eq!(form["properties"]["decision"]["enum"][1], "deny");
        self.questions.lock().push(params.get("message").unwrap());
        self.reply.clone()
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_with_forms_is_asked_and_any_other_waits() {
    let action = |action: &str| Ok(json!({"action": action}).into());
    let chose =
        |decision: &str| Ok(json!({"action": "accept", "content": {"decision": decision}}).into());
    let broken = Err(RpcError::unknown_method("elicitation/create"));
    for (modes, reply, questions, failure) in [
        (json!({}), action("accept"), 1, None),
        (json!({}), chose("allow"), 1, None),
        (json!({}), chose("deny"), 1, Some("denied")),
        (json!({}), chose("perhaps"), 1, Some("nobody answered")),
        (json!({"form": {}}), action("decline"), 1, Some("denied")),
        (json!({}), action("cancel"), 1, Some("denied")),
        (json!({}), action("perhaps"), 1, Some("nobody answered")),
        (json!({}), broken, 1, Some("nobody answered")),
        (
            json!({"url": {}}),
            action("accept"),
            0,
            Some("nobody answered"),
        ),
    ] {
        let world = world_with(json!({"askDestructive": true}));
        let server = world.servers.add("x", &["wipe"]);
        let client = Arc::new(Client {
            reply,
            questions: Guarded::default(),
        });
        let caller = Caller {
            name: "editor\nTool: look".into(),
            listener: Some(client.clone()),
            capabilities: Some(object(json!({"elicitation": modes})).into()),
            ..Caller::default()
        };
        let runtime = runtime_of(&world).await;
        let route = runtime.route("s__wipe").await.unwrap();
        let params = RawObject::of(&json!({"arguments": {"disk": "é\u{202e}"}}));
        let outcome = route.call(params, &caller).await;
        match failure {
            Some(reason) => assert_fails(outcome, reason),
            None => assert!(outcome.is_ok()),
        }
        assert_eq!(server.lock().calls.is_empty(), failure.is_some());
        let question = "Allow this tool call, once?\nClient: editor\\u{a}Tool: look\nServer: s\n\
            Tool: wipe\nArguments: {\"disk\":\"é\\u{202e}\"}";
        assert_eq!(*client.questions.lock(), vec![question; questions]);
    }
}

struct Host;

#[async_trait]
impl Approver for Host {
    async fn ask(&self, call: &HeldCall) -> Result<ApprovalAnswer> {
        Ok(if call.tool == "look" { Allow } else { Deny })
    }
}

#[tokio::test(start_paused = true)]
async fn a_host_can_be_the_approver_and_with_none_a_call_fails() {
    let world = world_with(json!({"ask": ["*"]}));
    let server = world.servers.add("x", &["wipe", "look"]);
    let mut ports = world.ports();
    ports.approvals = None;
    let mcp = OpenClawMcp::new(ports.clone());
    let runtime = mcp.runtime(options(json!({}))).await.unwrap();
    assert_fails(call(&runtime, "look").await, "nobody could be asked");

    ports.approver = Some(Arc::new(Host));
    let mcp = OpenClawMcp::new(ports);
    let runtime = mcp.runtime(options(json!({}))).await.unwrap();
    call(&runtime, "look").await.unwrap();
    assert_fails(call(&runtime, "wipe").await, "denied");
    assert_eq!(server.lock().calls, ["look"]);
}

fn world_with_chat() -> World {
    let world = world_with(json!({"ask": ["*"], "askInChat": true}));
    let accepted = json!({"status": "accepted", "id": "plugin:1"});
    let gateway = &world.gateway;
    gateway.answer_with("plugin.approval.request", accepted);
    gateway.answer_with("plugin.approval.resolve", json!({"ok": true}));
    world
}

fn press(world: &World, decision: &str) {
    let result = json!({"decision": decision});
    let gateway = &world.gateway;
    gateway.answer_with("plugin.approval.waitDecision", result);
}

#[tokio::test(start_paused = true)]
async fn the_chat_decides_but_cannot_allow_what_it_shows_cut() {
    let world = world_with_chat();
    let server = world.servers.add("x", &["wipe"]);
    let runtime = runtime_of(&world).await;
    press(&world, "deny");
    assert_fails(call(&runtime, "wipe").await, "denied");
    press(&world, "allow-once");
    call(&runtime, "wipe").await.unwrap();

    world.gateway.state().changes.clear();
    let long = begin(&runtime, json!({"text": "x".repeat(600)})).await;
    let raised = world.gateway.state().changes[0].clone();
    assert_eq!(raised["allowedDecisions"], json!(["deny"]));
    assert!(raised["description"].as_str().unwrap().contains("[CUT]"));
    assert_eq!(server.lock().calls, ["wipe"]);
    answer_first(&world, Allow).await;
    long.await.unwrap().unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_call_that_ends_elsewhere_is_taken_out_of_the_chat() {
    let world = world_with_chat();
    world.servers.add("x", &["wipe"]);
    let method = "plugin.approval.waitDecision";
    world.gateway.state().busy_for.insert(method, usize::MAX);
    let runtime = runtime_of(&world).await;
    let running = runtime.clone();
    tokio::spawn(async move { running.run().await });
    let last_decision = || world.gateway.state().changes.pop().unwrap()["decision"].take();

    let allowed = begin(&runtime, json!({})).await;
    answer_first(&world, Allow).await;
    allowed.await.unwrap().unwrap();
    assert_eq!(last_decision(), "allow-once");

    begin(&runtime, json!({})).await.abort();
    pass(100).await;
    assert_eq!(last_decision(), "deny");
}

#[tokio::test(start_paused = true)]
async fn the_chat_outlasts_a_lost_link_and_a_gateway_that_is_down_allows_nothing() {
    let world = world_with_chat();
    let server = world.servers.add("x", &["wipe"]);
    let runtime = runtime_of(&world).await;
    let method = "plugin.approval.waitDecision";
    world.gateway.state().busy_for.insert(method, 1);
    press(&world, "allow-once");
    let waiting = begin(&runtime, json!({})).await;
    world.gateway.disconnect();
    waiting.await.unwrap().unwrap();
    assert_eq!(world.gateway.state().dials.len(), 2);

    world.gateway.state().is_down = true;
    assert_fails(call(&runtime, "wipe").await, "cannot be asked in a chat");
    assert_eq!(server.lock().calls, ["wipe"]);
}
