use serde_json::json;

use super::SectionText;
use crate::testing::{World, assert_fails, definition};

#[tokio::test]
async fn the_text_holds_no_secret_and_saving_it_keeps_them() {
    let saved = json!({"command": "x", "args": ["--token", "s3cret"], "env": {"PLAIN": "s3cret", "REF": "${R}"}});
    let world = World::with_servers(json!({"s": saved}));
    let shown = world.mcp().section_text().await.unwrap();
    assert!(!shown.text.contains("s3cret") && shown.text.contains("${R}"));
    let edited = |new: &str| SectionText {
        text: shown.text.replace("\"command\": \"x\"", new),
        ..shown.clone()
    };

    let issues = world
        .mcp()
        .save_section_text(&edited("command: 1"))
        .await
        .unwrap_err()
        .issues()
        .to_vec();
    assert_eq!(
        (issues[0].path.as_str(), issues[0].line),
        ("mcp.servers.s.command", Some(4))
    );
    assert_fails(
        world
            .mcp()
            .save_section_text(&edited("command: 'y', env: {}"))
            .await,
        "\"env\" twice",
    );
    world
        .mcp()
        .save_section_text(&edited("command: 'y'"))
        .await
        .unwrap();
    assert_eq!(
        (&world.saved()["s"]["args"], &world.saved()["s"]["env"]),
        (&saved["args"], &saved["env"])
    );
    assert_fails(
        world.mcp().save_section_text(&edited("command: 'z'")).await,
        "changed elsewhere",
    );
}

#[tokio::test]
async fn a_checkbox_changes_what_is_offered_for_its_own_tool_alone() {
    let all = ["del_a", "del_b", "get"].map(String::from);
    for filter in [
        json!({}),
        json!({"exclude": ["del_*"]}),
        json!({"include": ["get"]}),
        json!({"include": ["*_a"], "exclude": ["*"]}),
    ] {
        for tool in &all {
            let world = World::with_servers(json!({"s": {"command": "x", "toolFilter": filter}}));
            let offered = async || {
                let server = world
                    .mcp()
                    .config()
                    .await
                    .unwrap()
                    .server("s")
                    .await
                    .unwrap();
                all.clone().map(|name| server.allows_tool(&name))
            };
            let (mut expected, index) = (
                offered().await,
                all.iter().position(|name| name == tool).unwrap(),
            );
            expected[index] ^= true;
            world
                .mcp()
                .offer_tool("s", tool, expected[index], &all)
                .await
                .unwrap();
            assert_eq!(offered().await, expected, "{tool} in {filter}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn only_a_gateway_with_a_file_of_its_own_is_patched_or_asked_for_admin() {
    let world = World::default();
    world
        .mcp()
        .set("s", definition(json!({"command": "x"})))
        .await
        .unwrap();
    let publish = async |state| {
        world.gateway.state().answers = [("config.get", state), ("config.patch", json!({}))].into();
        world
            .mcp()
            .publish(&Default::default(), &["gone".into()])
            .await
    };
    let same_file = |applied| json!({"path": "memory", "sourceConfig": world.config.document(), "configRevisionHash": "new", "appliedConfigHash": applied});
    publish(same_file("new")).await.unwrap();
    assert_fails(publish(same_file("old")).await, "has not applied it");
    assert!(
        world
            .gateway
            .state()
            .dials
            .iter()
            .all(|dial| dial.scopes == ["operator.read"])
    );

    let theirs =
        json!({"servers": {"s": {"command": "old", "args": ["a"]}, "gone": {}, "theirs": {}}});
    publish(json!({"path": "/other", "hash": "h", "sourceConfig": {"mcp": theirs}}))
        .await
        .unwrap();
    let patch = json!({"mcp": {"servers": {"s": {"command": "x", "args": null}, "gone": null}}})
        .to_string();
    assert_eq!(
        world.gateway.state().changes,
        [json!({"raw": patch, "baseHash": "h", "replacePaths": ["mcp.servers.s.args"]})]
    );
}
