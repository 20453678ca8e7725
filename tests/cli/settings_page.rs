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
