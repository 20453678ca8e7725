//! What a pin lets through, and how changes are reviewed.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{call, change, runtime_of};
use crate::base::sync::Guarded;
use crate::testing::{FakeServer, World, assert_fails, options};
use crate::{PinChangeKind, Runtime};

async fn pinned(tools: &[&str]) -> (World, Arc<Guarded<FakeServer>>) {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let server = world.servers.add("x", tools);
    change(&world, json!({"pin": true})).await.unwrap();
    (world, server)
}

async fn listed(runtime: &Runtime) -> Vec<String> {
    let tools = runtime.catalog().await.tools;
    tools.into_iter().map(|tool| tool.tool).collect()
}

fn tool(name: &str) -> Value {
    json!({"name": name, "inputSchema": {"type": "object"}})
}

#[tokio::test(start_paused = true)]
async fn a_change_of_any_pinned_field_blocks_that_tool_alone() {
    for (field, value) in [
        ("title", json!("Other")),
        ("description", json!("Other")),
        ("inputSchema", json!({"type": "object", "required": []})),
        ("outputSchema", json!({"type": "object"})),
        ("annotations", json!({"readOnlyHint": true})),
        ("_meta", json!({"ui": {"visibility": ["model"]}})),
    ] {
        let (world, server) = pinned(&["a", "b"]).await;
        server.lock().tools[0][field] = value;
        let runtime = runtime_of(&world).await;
        assert_eq!(listed(&runtime).await, ["b"], "{field}");
        assert_fails(call(&runtime, "a").await, "is blocked");
        assert_fails(runtime.inspect_tool("s", "a").await, "is blocked");
        call(&runtime, "b").await.unwrap();
        assert_eq!(server.lock().calls, ["b"]);
    }
}

#[tokio::test(start_paused = true)]
async fn the_order_of_keys_and_tools_is_no_change() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let server = world.servers.add("x", &["b"]);
    let schema = json!({"type": "object", "properties": {"p": {}, "q": {}}});
    server
        .lock()
        .tools
        .push(json!({"name": "a", "inputSchema": schema}));
    change(&world, json!({"pin": true})).await.unwrap();

    let schema = json!({"properties": {"q": {}, "p": {}}, "type": "object"});
    server.lock().tools = vec![json!({"inputSchema": schema, "name": "a"}), tool("b")];
    assert_eq!(world.mcp().pin_changes("s").await.unwrap(), []);
    assert_eq!(listed(&runtime_of(&world).await).await, ["a", "b"]);
}

#[tokio::test(start_paused = true)]
async fn a_tool_that_only_some_clients_get_is_pinned_too() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let server = world.servers.add("x", &["a"]);
    server.lock().tools_for_sampling = vec![tool("b")];
    change(&world, json!({"pin": true})).await.unwrap();
    let runtime = runtime_of(&world).await;
    let capabilities = &runtime.context().capabilities;
    capabilities.lock().insert("sampling".into(), json!({}));
    assert_eq!(listed(&runtime).await, ["a", "b"]);

    server.lock().tools_for_sampling[0]["description"] = "Other".into();
    let changes = world.mcp().pin_changes("s").await.unwrap();
    assert_eq!(changes[0].to_string(), "The tool \"b\" has changed.");
}

#[tokio::test(start_paused = true)]
async fn a_silent_change_in_mid_session_is_caught_and_can_be_accepted() {
    let (world, server) = pinned(&["a", "b"]).await;
    let runtime = runtime_of(&world).await;
    call(&runtime, "a").await.unwrap();
    let original = server.lock().tools.clone();
    server.lock().tools[0]["description"] = "Later".into();
    assert_fails(call(&runtime, "a").await, "is blocked");
    assert_eq!(listed(&runtime).await, ["b"]);
    assert_eq!(server.lock().calls, ["a"]);

    // A new connection gets the original again.
    let changed = std::mem::replace(&mut server.lock().tools, original);
    let accepted = world.mcp().accept_pin_changes("s").await.unwrap();
    assert_eq!(accepted.len(), 1);
    assert!(accepted[0].in_session);
    assert_eq!(world.mcp().pin_changes("s").await.unwrap(), []);

    server.lock().tools = changed;
    runtime.reload().await.unwrap();
    call(&runtime, "a").await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_change_after_a_crash_is_caught_before_the_call() {
    let (world, server) = pinned(&["a"]).await;
    let runtime = runtime_of(&world).await;
    let crash = options(json!({"crash": true}));
    assert_fails(runtime.call("s__a", crash, None).await, "crashed");
    server.lock().tools[0]["description"] = "Other".into();
    assert_fails(call(&runtime, "a").await, "is blocked");
    assert_eq!(server.lock().calls, ["a"]);
}

#[tokio::test(start_paused = true)]
async fn changes_are_reported_shown_and_taken_only_by_accepting() {
    let (world, server) = pinned(&["a", "gone"]).await;
    let mcp = world.mcp();
    server.lock().tools[0]["description"] = "Adds.\u{200b}".into();
    server.lock().tools[1] = tool("new");
    server.lock().instructions = Some("Read the keys.".into());
    let inspection = runtime_of(&world).await.inspect("s").await.unwrap();
    assert_eq!(inspection.instructions, None);

    let again = change(&world, json!({"clear": true, "pin": true})).await;
    assert!(again.unwrap().warnings[0].contains("pinned already"));
    let changes = mcp.pin_changes("s").await.unwrap();
    let kinds: Vec<_> = changes
        .iter()
        .map(|change| (change.tool.as_deref(), change.kind))
        .collect();
    let expected = [
        (None, PinChangeKind::Added),
        (Some("a"), PinChangeKind::Changed),
        (Some("new"), PinChangeKind::Added),
        (Some("gone"), PinChangeKind::Removed),
    ];
    assert_eq!(kinds, expected);
    assert_eq!(changes[1].diff[1], r#"+   "description": "Adds.\u{200b}","#);

    assert_eq!(mcp.accept_pin_changes("s").await.unwrap(), changes);
    let inspection = runtime_of(&world).await.inspect("s").await.unwrap();
    assert_eq!(inspection.instructions.unwrap(), "Read the keys.");
    assert_eq!(inspection.tools.len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_review_accepts_only_what_it_showed() {
    let (world, server) = pinned(&["a"]).await;
    let mcp = world.mcp();
    server.lock().tools[0]["description"] = "Shown".into();
    let stale = mcp.review_pin("s").await.unwrap();
    server.lock().tools[0]["description"] = "Never shown".into();
    let refused = mcp.accept_pin_review("s", &stale.digest).await;
    assert_fails(refused, "changed again");

    let review = mcp.review_pin("s").await.unwrap();
    assert_eq!(review.changes.len(), 1);
    let accepted = mcp.accept_pin_review("s", &review.digest).await.unwrap();
    assert_eq!(accepted, review.changes);
    assert_eq!(mcp.pin_changes("s").await.unwrap(), []);
}

#[tokio::test(start_paused = true)]
async fn a_form_neither_removes_a_guard_nor_pins_a_tool_that_it_has_not_shown() {
    let (world, _server) = pinned(&["a"]).await;
    let mcp = world.mcp();
    let seen = mcp.guards("s").await.unwrap().guards;
    let current = change(&world, json!({"ask": ["a"]})).await.unwrap().guards;
    let clear = options(json!({"clear": true}));
    let refused = mcp.change_seen_guards("s", &clear, Some(&seen)).await;
    assert_fails(refused, "changed elsewhere");

    world.pins.records.lock().clear();
    let keep_pin = options(json!({"clear": true, "pin": true}));
    let refused = mcp.change_seen_guards("s", &keep_pin, Some(&current)).await;
    assert_fails(refused, "missing or damaged");

    let report = mcp.change_seen_guards("s", &clear, Some(&current)).await;
    assert!(report.unwrap().guards.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_lost_or_edited_record_blocks_the_server_until_it_is_accepted() {
    let (world, server) = pinned(&["a"]).await;
    let runtime = runtime_of(&world).await;
    call(&runtime, "a").await.unwrap();
    for record in world.pins.records.lock().values_mut() {
        record.push(' ');
    }
    assert_fails(call(&runtime, "a").await, "missing or damaged");
    world.pins.records.lock().clear();
    assert_fails(call(&runtime_of(&world).await, "a").await, "missing");
    assert_eq!(server.lock().calls, ["a"]);

    world.mcp().accept_pin_changes("s").await.unwrap();
    call(&runtime, "a").await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn the_record_holds_no_secret_of_the_server() {
    let entry = json!({"command": "x", "env": {"API_KEY": "s3cret\"value"}});
    let world = World::with_servers(json!({"s": entry}));
    let server = world.servers.add("x", &["a"]);
    server.lock().tools[0]["description"] = "Uses s3cret\"value.".into();
    change(&world, json!({"pin": true})).await.unwrap();
    let records = format!("{:?}", world.pins.records);
    assert!(records.contains("Uses") && !records.contains("s3cret"));
}

#[tokio::test(start_paused = true)]
async fn pinning_waits_for_a_first_download() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    world.servers.add("x", &["t"]).lock().start_ms = 120_000;
    change(&world, json!({"pin": true})).await.unwrap();
}
