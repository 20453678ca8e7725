//! Only a Gateway with a config file of its own is patched, or asked for the admin scope.

use serde_json::{Value, json};

use crate::Result;
use crate::bridge::{BridgeOptions, Publication};
use crate::testing::{World, assert_fails};

fn world() -> World {
    World::with_servers(json!({"s": {"command": "x"}}))
}

/// Publishes to a Gateway whose `config.get` gives this, after the server `gone` was removed here.
async fn publish(world: &World, gateway_config: Value) -> Result<Publication> {
    world.gateway.answer_with("config.get", gateway_config);
    world.gateway.answer_with("config.patch", json!({}));
    let gateway = BridgeOptions::default();
    world.mcp().publish(&gateway, &["gone".into()]).await
}

#[tokio::test(start_paused = true)]
async fn a_gateway_that_reads_the_same_file_is_only_asked() {
    let world = world();
    let same_file = |applied| {
        json!({
            "path": "memory",
            "sourceConfig": world.config.document(),
            "configRevisionHash": "new",
            "appliedConfigHash": applied,
        })
    };
    publish(&world, same_file("new")).await.unwrap();
    let outcome = publish(&world, same_file("old")).await;
    assert_fails(outcome, "has not applied it");
    for dial in &world.gateway.state().dials {
        assert_eq!(dial.scopes, ["operator.read"]);
    }
}

#[tokio::test(start_paused = true)]
async fn another_gateway_is_patched_and_keeps_its_own_servers() {
    let world = world();
    let servers = json!({"s": {"command": "old", "args": ["a"]}, "gone": {}, "theirs": {}});
    let other_file = json!({
        "path": "/other",
        "hash": "h",
        "sourceConfig": {"mcp": {"servers": servers}},
    });
    let publication = publish(&world, other_file).await.unwrap();
    assert!(publication.message.ends_with("of its own: theirs."));

    let patch = json!({"mcp": {"servers": {"s": {"command": "x", "args": null}, "gone": null}}});
    let request = json!({
        "raw": patch.to_string(),
        "baseHash": "h",
        "replacePaths": ["mcp.servers.s.args"],
    });
    assert_eq!(world.gateway.state().changes, [request]);
}

#[tokio::test(start_paused = true)]
async fn only_what_the_gateway_shows_counts_as_applied() {
    let entry = |arg, key| json!({"command": "x", "args": [arg], "env": {"KEY": key}});
    let world = World::with_servers(json!({"s": entry("new", "${KEY}")}));
    let showing = |entry: Value, warnings: Value| {
        json!({
            "path": "memory",
            "parsed": {"mcp": {"servers": {"s": entry}}},
            "warnings": warnings,
            "configRevisionHash": "same",
            "appliedConfigHash": "same",
        })
    };
    let stale = showing(entry("old", "${KEY}"), json!([]));
    assert_fails(publish(&world, stale).await, "has not applied it");

    let masked = showing(entry("new", crate::REDACTED), json!([]));
    let message = publish(&world, masked).await.unwrap().message;
    assert!(
        message.ends_with("so those were not compared."),
        "{message}"
    );

    let warnings = json!([
        {"path": "mcp.servers.s.env.KEY", "message": "Missing"},
        {"path": "plugins", "message": "Other"},
    ]);
    let lacking = showing(entry("new", "${KEY}"), warnings);
    let publication = publish(&world, lacking).await.unwrap();
    assert!(publication.message.ends_with("cannot use all of it."));
    assert_eq!(publication.warnings, ["mcp.servers.s.env.KEY: Missing"]);
}
