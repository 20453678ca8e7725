//! Setting, keeping and clearing guards.

use serde_json::json;

use super::{call, change, runtime_of, world_with};
use crate::testing::{World, assert_fails, definition, options};

#[tokio::test]
async fn changes_add_up_survive_set_and_are_cleared_together() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let first = change(&world, json!({"ask": ["a*"]})).await.unwrap();
    assert!(first.warnings.concat().contains("a copy of this entry"));
    let more = json!({"ask": [" b ", "a*"], "allowRead": ["${DOCS}"], "noNetwork": true});
    let report = change(&world, more).await.unwrap();
    assert!(report.warnings.concat().contains("OpenClaw's own agent"));

    let replacement = definition(json!({"command": "y"}));
    let saved = world.mcp().set("s", replacement).await.unwrap();
    assert!(saved.warnings.is_empty());
    let sandbox = json!({"allowRead": ["${DOCS}"], "noNetwork": true});
    let guards = json!({"guard": {"ask": ["a*", "b"], "sandbox": sandbox}});
    assert_eq!(
        world.saved()["s"],
        json!({"command": "y", "openclawMcp": guards})
    );

    let report = change(&world, json!({"clear": true})).await.unwrap();
    assert!(report.warnings.is_empty());
    assert_eq!(world.saved()["s"], json!({"command": "y"}));
}

#[tokio::test]
async fn set_says_when_a_definition_brings_other_guards() {
    let world = world_with(json!({"ask": ["*"]}));
    let weaker = json!({"command": "x", "openclawMcp": {"guard": {"ask": ["a"]}}});
    let saved = world.mcp().set("s", definition(weaker)).await.unwrap();
    assert!(saved.warnings[0].contains("guards were replaced"));
}

#[tokio::test]
async fn a_guard_that_could_not_work_is_refused() {
    let entry = json!({"url": "https://down.example"});
    let world = World::with_servers(json!({"s": entry}));
    let many: Vec<String> = (0..257).map(|number| number.to_string()).collect();
    for (wanted, reason) in [
        (json!({"sandbox": true}), "runs as a command"),
        (json!({"askInChat": true}), "nothing to ask"),
        (json!({"ask": [" "]}), "is empty"),
        (json!({"ask": many}), "limit of 256"),
        (json!({"ask": ["a"], "pin": true}), "cannot be pinned"),
    ] {
        assert_fails(change(&world, wanted).await, reason);
    }
    assert_fails(world.mcp().pin_changes("s").await, "not pinned");
    assert_eq!(world.saved()["s"], entry);
}

#[tokio::test(start_paused = true)]
async fn damaged_guards_block_a_running_server_until_they_are_cleared() {
    let world = world_with(json!({}));
    let server = world.servers.add("x", &["t"]);
    let runtime = runtime_of(&world).await;
    call(&runtime, "t").await.unwrap();

    let damaged = world_with(json!({"ask": "t"}));
    world.config.replace(damaged.config.document());
    runtime.reload().await.unwrap();
    assert_fails(call(&runtime, "t").await, "guards cannot be read");
    assert_fails(
        change(&world, json!({"ask": ["t"]})).await,
        "clear its guards",
    );
    assert!(!world.mcp().doctor(&options(json!({}))).await.unwrap().ok);
    assert_eq!(server.lock().calls, ["t"]);

    change(&world, json!({"clear": true})).await.unwrap();
    runtime.reload().await.unwrap();
    call(&runtime, "t").await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_variable_in_a_path_is_shown_as_it_is_written() {
    let world = world_with(json!({"sandbox": {"allowRead": ["${DOCS}"]}}));
    let mut document = world.config.document();
    document["env"] = json!({"DOCS": "/docs"});
    world.config.replace(document);
    let guards = world.mcp().guards("s").await.unwrap().guards;
    assert_eq!(guards.sandbox.unwrap().allow_read, ["${DOCS}"]);
}
