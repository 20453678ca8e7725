//! The JSON API behind the settings page. The page itself is tested in a real browser.

use serde_json::json;

use crate::support::page::Page;
use crate::support::{Home, fixture};

#[tokio::test]
async fn the_page_gets_plain_hints_and_commands_to_copy() {
    let home = Home::with_servers(json!({"my docs": {"command": "docs-server"}}));
    let page = Page::open(&home).await;

    let refusal = page.post("/api/views/rebuild", json!({"id": "call"})).await;
    assert_eq!(
        refusal["error"]["hint"],
        "Turn them on with the setting mcp.apps.enabled."
    );

    let state = page.get("/api/state").await;
    assert_eq!(state["servers"][0]["name"], "my docs");
    assert_eq!(
        state["servers"][0]["snippets"][0],
        json!({"label": "Check", "command": "openclaw-mcp doctor 'my docs' --probe"})
    );
}

#[tokio::test]
async fn a_tool_runs_until_its_checkbox_hides_it() {
    let home = Home::with_servers(json!({"local": fixture(&["plain"])}));
    let page = Page::open(&home).await;
    let run = json!({"server": "local", "tool": "echo", "texts": [["text", "hello"]]});

    let answer = page.post("/api/run", run.clone()).await;
    assert!(answer["result"].to_string().contains("hello"), "{answer}");
    assert_eq!(answer["canLink"], false);

    let switch = json!({"name": "local", "tool": "echo", "enabled": false});
    let warnings = page.post("/api/servers/offer-tool", switch).await;
    assert_eq!(warnings, json!([]));
    let filter = &home.servers()["local"]["toolFilter"];
    assert_eq!(filter["exclude"], json!(["echo"]));
    assert_eq!(page.post("/api/run", run).await["ok"], false);
}

// The page no longer uses the routes below. Programs that were written against a release may.

#[tokio::test]
async fn a_program_adds_a_server_by_its_definition() {
    let home = Home::new();
    let page = Page::open(&home).await;
    let add = |name, definition| {
        let body = json!({"name": name, "definition": definition, "probing": "first"});
        page.post("/api/servers/add", body)
    };

    assert_eq!(add("local", fixture(&["plain"])).await, json!([]));
    assert_eq!(add("dead", fixture(&["dying"])).await["ok"], false);
    assert_eq!(home.servers(), json!({"local": fixture(&["plain"])}));
}

#[tokio::test]
async fn a_program_replaces_the_section_unless_it_has_changed() {
    let home = Home::with_servers(json!({"old": {"command": "a"}}));
    let page = Page::open(&home).await;
    let section = page.get("/api/section").await;
    assert!(section["text"].as_str().unwrap().contains("old"));
    let edit = |text| json!({"text": text, "revision": section["revision"]});
    let replacement = edit("{servers: {new: {command: 'b'}}}");

    let refusal = page.post("/api/section/check", edit("{servers:")).await;
    assert_eq!(refusal["ok"], false);
    let checked = page.post("/api/section/check", replacement.clone()).await;
    assert_eq!(checked, json!(null));
    assert_eq!(home.servers(), json!({"old": {"command": "a"}}));

    let saved = page.post("/api/section", replacement).await;
    assert_eq!(saved, page.get("/api/section").await);
    let outdated = page.post("/api/section", edit("{}")).await;
    assert_eq!(outdated["ok"], false);
    assert_eq!(home.servers(), json!({"new": {"command": "b"}}));
}
