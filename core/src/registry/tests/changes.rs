//! Tests of what a change says, and of history, undo and rename, against the in-memory fakes.

use serde_json::{Value, json};

use crate::ports::HttpFlavor;
use crate::registry::{NewServer, Probing};
use crate::testing::{World, assert_fails, definition, options, pass};

#[tokio::test]
async fn set_refuses_a_wrapped_entry_and_names_what_a_new_one_drops() {
    let old = json!({
        "command": "x",
        "env": {"A": "1"},
        "requestTimeoutMs": 5,
        "toolFilter": {"include": ["a*"], "exclude": ["ab"]},
        "codex": {"defaultToolsApprovalMode": "prompt"},
        "openclawMcp": {"groups": ["work"]},
    });
    let world = World::with_servers(json!({"s": old}));
    let set = async |name, entry| world.mcp().set(name, definition(entry)).await;
    let entry = json!({"command": "y"});
    for wrapped in [
        json!({"mcpServers": {"s": entry}}),
        json!({"mcpServers": {"s": {"baseUrl": "https://docs.example"}}}),
        json!({"mcp": {"servers": {"s": entry}}}),
        json!({"s": {"url": "http://h"}}),
    ] {
        assert_fails(set("new", wrapped).await, "entry inside it");
    }
    assert_fails(set("s", json!({"comand": "y"})).await, "was not replaced");
    assert_eq!(world.saved(), json!({"s": old}));

    assert_eq!(
        set("s", entry).await.unwrap().warnings,
        [
            "s: The filter no longer excludes ab.",
            "s: Its tools are no longer limited to a*.",
            "s: It no longer has env.A, requestTimeoutMs, codex.defaultToolsApprovalMode, \
             openclawMcp.groups.",
        ]
    );
}

#[tokio::test]
async fn hiding_keeps_the_rest_of_the_filter_and_a_new_list_names_what_it_unhides() {
    let filter = json!({"include": ["a*"], "exclude": ["a1", "*_x"]});
    let world = World::with_servers(json!({"s": {"command": "x", "toolFilter": filter}}));
    let select = async |selection| world.mcp().select_tools("s", &options(selection)).await;
    let saved = || world.saved()["s"]["toolFilter"].take();

    let changed = select(json!({"hide": ["a2"], "unhide": ["a1", "b", "a9"]})).await;
    assert_eq!(changed.unwrap().warnings, ["s: a9 was not hidden."]);
    assert_eq!(
        saved(),
        json!({"include": ["a*", "b"], "exclude": ["*_x", "a2"]})
    );
    assert_fails(
        select(json!({"unhide": ["a_x"]})).await,
        "stay hidden by *_x",
    );
    select(json!({"unhide": ["*_x"]})).await.unwrap();
    assert_eq!(saved(), json!({"include": ["a*", "b"], "exclude": ["a2"]}));

    assert!(
        select(json!({"exclude": ["a*"]}))
            .await
            .unwrap()
            .warnings
            .is_empty()
    );
    let patch = options(json!({"exclude": ["z"]}));
    let replaced = world
        .mcp()
        .configure("s", &patch, Probing::Skip)
        .await
        .unwrap();
    assert_eq!(replaced.warnings, ["s: The filter no longer excludes a*."]);

    let damaged = json!({"command": "x", "toolFilter": {"include": "a"}});
    world
        .config
        .replace(json!({"mcp": {"servers": {"s": damaged}}}));
    assert_fails(select(json!({"hide": ["b"]})).await, "toolFilter.include");
}

#[tokio::test]
async fn a_probe_names_each_pattern_that_matches_no_tool() {
    let filter = json!({"include": ["re*", "get_*"], "exclude": ["raed"]});
    let world = World::with_servers(json!({"s": {"command": "x", "toolFilter": filter}}));
    world.servers.add("x", &["read"]);
    assert_eq!(
        world.mcp().probe(None).await.unwrap().servers[0].warnings,
        [
            "\"get_*\" in toolFilter.include matches no tool.",
            "\"raed\" in toolFilter.exclude matches no tool. Did you mean \"read\"?",
        ]
    );
}

#[tokio::test]
async fn configure_changes_single_variables_and_headers() {
    let world = World::with_servers(json!({
        "l": {"command": "x", "args": ["a"], "env": {"A": "1", "B": "2"}},
        "r": {"url": "http://h", "headers": {"X-Team": "a", "X-Old": "b"}},
    }));
    let configure = async |name, patch| {
        world
            .mcp()
            .configure(name, &options(patch), Probing::Skip)
            .await
    };
    configure(
        "l",
        json!({"env": {"C": "3"}, "unsetEnv": ["A"], "args": []}),
    )
    .await
    .unwrap();
    configure(
        "r",
        json!({"headers": {"x-team": "c"}, "unsetHeaders": ["x-old"]}),
    )
    .await
    .unwrap();
    assert_fails(
        configure("l", json!({"unsetEnv": ["b=s3cret"]})).await,
        "no \"b\" in its env",
    );
    let expected = json!({
        "l": {"command": "x", "env": {"B": "2", "C": "3"}},
        "r": {"url": "http://h", "headers": {"X-Team": "c"}},
    });
    assert_eq!(world.saved(), expected);
}

#[tokio::test]
async fn new_servers_are_saved_together_with_the_transport_that_each_speaks() {
    let world = World::default();
    world.servers.add("http://new/mcp", &["do"]);
    world
        .servers
        .add("http://old/mcp", &["do"])
        .lock()
        .http_flavor = Some(HttpFlavor::Sse);
    let add = async |hosts: &[&str]| {
        let server = |host: &&str| {
            NewServer::new(
                *host,
                definition(json!({"url": format!("http://{host}/mcp")})),
            )
        };
        world
            .mcp()
            .add_servers(hosts.iter().map(server).collect(), Probing::First)
            .await
    };
    assert_fails(add(&["new", "down"]).await, "\"down\" was not saved");
    assert_eq!(world.saved(), Value::Null);
    add(&["new", "old"]).await.unwrap();
    assert_eq!(world.saved()["new"]["transport"], "streamable-http");
    assert_eq!(world.saved()["old"]["transport"], "sse");

    world
        .mcp()
        .set("old", definition(json!({"url": "http://old/mcp"})))
        .await
        .unwrap();
    world.mcp().find_transport("old").await.unwrap();
    assert_eq!(world.saved()["old"]["transport"], "sse");
}

#[tokio::test]
async fn undo_walks_back_through_every_kind_of_change() {
    let secret = json!({"command": "x", "env": {"PLAIN": "s3cret"}});
    let world = World::with_servers(json!({"a": secret, "b": {"command": "y"}}));
    let mcp = world.mcp();
    let start = world.config.document().to_string();
    mcp.rename("a", "z").await.unwrap();
    assert!(world.saved().to_string().starts_with("{\"z\""));
    mcp.set("c", definition(json!({"command": "c"})))
        .await
        .unwrap();
    mcp.select_tools("b", &options(json!({"hide": ["rm"]})))
        .await
        .unwrap();
    mcp.unset("z").await.unwrap();

    let history = mcp.history().await.unwrap();
    let summaries: Vec<&str> = history.iter().map(|entry| entry.summary.as_str()).collect();
    assert_eq!(
        summaries,
        [
            "removed \"z\"",
            "changed \"b\" (toolFilter)",
            "added \"c\"",
            "renamed \"a\" to \"z\""
        ]
    );
    assert!(!json!(history).to_string().contains("s3cret"));

    let mut warnings = Vec::new();
    for _ in &history {
        warnings.extend(mcp.undo(None).await.unwrap().warnings);
    }
    assert_eq!(warnings, ["b: The filter no longer excludes rm."]);
    assert_eq!(world.config.document().to_string(), start);
    assert_fails(mcp.undo(None).await, "no change of the last 30 days");
}

#[tokio::test(start_paused = true)]
async fn undo_refuses_an_entry_that_has_changed_since_and_history_ends_after_30_days() {
    let world = World::default();
    let mcp = world.mcp();
    let entry = json!({"command": "x"});
    for name in ["a", "b", "c"] {
        mcp.set(name, definition(entry.clone())).await.unwrap();
    }
    let guarded = json!({"command": "x", "openclawMcp": {"guard": {"ask": ["*"]}}});
    world
        .config
        .replace(json!({"mcp": {"servers": {"a": entry, "b": entry, "c": guarded}}}));
    assert_fails(
        mcp.undo(None).await,
        "\"c\" has been changed since change 3",
    );
    mcp.undo(Some(1)).await.unwrap();
    assert_eq!(world.saved(), json!({"b": entry, "c": guarded}));

    pass(31 * 24 * 60 * 60 * 1000).await;
    assert_fails(mcp.undo(Some(2)).await, "has no change 2");
}

#[tokio::test]
async fn a_rename_names_the_rules_that_it_leaves_behind_and_takes_no_other_name() {
    let world = World::default();
    let servers = json!({"docs": {"command": "x", "timeout": 1}, "b": {"command": "y"}});
    world
        .config
        .replace(json!({"tools": {"deny": ["Docs__drop"]}, "mcp": {"servers": servers}}));
    let mcp = world.mcp();
    assert_fails(mcp.rename("docs", "b").await, "already an MCP server");
    assert_fails(mcp.rename("docs", "__proto__").await, "cannot store");
    let warnings = mcp.rename("docs", " wiki ").await.unwrap().warnings;
    assert!(
        warnings[0].contains("\"tools\" names tools as docs__"),
        "{warnings:?}"
    );
    assert_eq!(world.saved()["wiki"], servers["docs"]);
}
