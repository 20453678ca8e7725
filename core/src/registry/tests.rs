//! Tests of the edits to the registry, against the in-memory fakes.

mod changes;
mod drafts;

use futures::future::try_join_all;
use serde_json::json;

use super::{Probing, Secrets};
use crate::definition::REDACTED;
use crate::testing::{World, assert_fails, definition, options};

#[tokio::test(start_paused = true)]
async fn add_saves_only_a_server_that_answers() {
    let world = World::default();
    // A first download takes longer than the usual timeout.
    world.servers.add("npx", &["find"]).lock().start_ms = 120_000;
    let add = async |name, command| {
        let server = definition(json!({"command": command}));
        world.mcp().add(name, server, Probing::First).await
    };
    let saved = add("a", "npx").await.unwrap();
    assert_eq!(saved.probe.unwrap().tools, ["a__find"]);
    assert_fails(add("b", "gone").await, "was not saved, as its probe failed");
    assert_fails(add("a", "npx").await, "already an MCP server");
    assert_eq!(world.saved(), json!({"a": {"command": "npx"}}));
}

#[tokio::test(start_paused = true)]
async fn racing_edits_all_land() {
    let world = World::default();
    let mcp = world.mcp();
    let names: Vec<_> = (0..50).map(|n| format!("s{n}")).collect();
    let edits = names
        .iter()
        .map(|name| mcp.set(name, definition(json!({"command": "x"}))));
    try_join_all(edits).await.unwrap();
    assert_eq!(world.saved().as_object().unwrap().len(), 50);
}

#[tokio::test]
async fn an_invalid_entry_stops_neither_the_others_nor_its_repair() {
    let world =
        World::with_servers(json!({"bad": {"args": 1}, "worse": 7, "good": {"command": "x"}}));
    let mcp = world.mcp();
    let disable = options(json!({"enabled": false}));
    mcp.configure("good", &disable, Probing::Skip)
        .await
        .unwrap();
    let listing = mcp.list(None, Secrets::Masked).await.unwrap();
    assert_eq!(listing.issues.len(), 2);
    assert_fails(
        mcp.configure("bad", &disable, Probing::Skip).await,
        "bad.args",
    );

    mcp.set("bad", definition(json!({"command": "y"})))
        .await
        .unwrap();
    mcp.unset("worse").await.unwrap();
    assert_eq!(
        world.saved(),
        json!({"bad": {"command": "y"}, "good": {"command": "x", "enabled": false}})
    );
}

#[tokio::test]
async fn a_write_keeps_references_secrets_and_unknown_keys_and_drops_retired_ones() {
    let headers = json!({"Authorization": "Bearer ${TOKEN}", "X-Api-Key": "s3cret"});
    let world = World::with_servers(
        json!({"s": {"url": "http://h", "headers": headers, "note": [1], "timeout": 2}}),
    );
    world.host.set_variable("TOKEN", "expanded");
    let shown = world.mcp().show("s", Secrets::Masked).await.unwrap();
    assert_eq!(shown.fields()["headers"]["X-Api-Key"], REDACTED);
    world.mcp().set("s", shown).await.unwrap();
    assert_eq!(
        world.saved()["s"],
        json!({"url": "http://h", "headers": headers, "note": [1], "requestTimeoutMs": 2000})
    );
}

#[tokio::test]
async fn nothing_is_saved_that_openclaw_would_reject() {
    let world = World::default();
    for (name, entry, fault) in [
        (
            "s",
            json!({"url": "${UNSET}"}),
            "a variable in it is not set",
        ),
        (
            "s",
            json!({"url": "http://h", "oauth": {"clientId": "x"}}),
            "unknown key \"clientId\"",
        ),
        (
            "s",
            json!({"url": "http://h", "headers": {"Authorization: Bearer abc": ""}}),
            "NAME=VALUE",
        ),
        ("__proto__", json!({"command": "x"}), "cannot store"),
        (" ", json!({"command": "x"}), "needs a name"),
    ] {
        assert_fails(world.mcp().set(name, definition(entry)).await, fault);
    }
    assert_eq!(world.config.document(), json!({}));
}
