//! What a release has stored must open in every later one.
//!
//! The files in `stored/` are never changed, only added to.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use openclaw_mcp_adapters::{Options, SqliteConfigStore};
use openclaw_mcp_core::{OpenClawMcp, Secrets};
use serde_json::{Value, json};

use crate::support::gateway::Gateway;
use crate::support::page::Page;
use crate::support::{CONFIG, Home};

/// A home whose state directory holds these samples.
fn home_with(files: &[&str]) -> Home {
    let home = Home::new();
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/stored/0.1.0");
    for file in files {
        let sample = fs::read(samples.join(file)).unwrap();
        home.write(&format!(".openclaw/{file}"), sample);
    }
    home
}

#[test]
fn the_device_key_names_the_same_device() {
    let home = home_with(&["openclaw-mcp/device.json"]);
    let gateway = Gateway::start(None);
    home.run(&["doctor", "--gateway", "--url", &gateway.url])
        .succeeds();
    assert_eq!(
        gateway.state.lock().connects[0]["device"]["publicKey"],
        "O2onvM62pC1io6jQKm8Nc2UyFXcd4kOmOsBIoYtZ2ik"
    );
}

#[test]
fn a_login_is_found() {
    let home = home_with(&["openclaw.json", "state/openclaw.sqlite"]);
    let status = home.run(&["status", "--json"]).succeeds().json();
    assert_eq!(status["servers"][0]["authStatus"]["state"], "authorized");
}

#[test]
fn our_own_settings_of_an_entry_are_read() {
    let home = Home::new();
    home.write(CONFIG, include_str!("stored/entry-format-1.json"));
    let shown = home.run(&["guard", "s", "--json"]).succeeds().json();
    let guards = json!({
        "ask": ["delete_*"],
        "askDestructive": true,
        "askInChat": true,
        "sandbox": {"allowRead": ["/usr"], "noNetwork": true},
    });
    assert_eq!(shown["guards"], guards);

    let export = ["export", "cursor", "--via-proxy", "--group", "work"];
    home.run(&export).succeeds();
    let saved = home.read(CONFIG);
    home.run(&["configure", "s", "--share", "never"]).succeeds();
    assert_eq!(home.read(CONFIG), saved);
}

#[tokio::test]
async fn a_registry_in_a_database_is_read() {
    let home = home_with(&["registry.sqlite"]);
    let options = Options::default().state_dir(home.path("").to_string_lossy());
    let mut ports = openclaw_mcp_adapters::ports(options).unwrap();
    let database = home.path(".openclaw/registry.sqlite");
    ports.config = Arc::new(SqliteConfigStore::new(database));

    let mcp = OpenClawMcp::new(ports);
    let definition = mcp.show("docs", Secrets::Revealed).await.unwrap();
    assert_eq!(
        Value::from(definition),
        json!({"url": "https://docs.example/mcp", "auth": "oauth"})
    );
}

#[tokio::test]
async fn the_record_of_views_is_listed() {
    let home = home_with(&["openclaw.json", "openclaw-mcp/app-views.json"]);
    let state = Page::open(&home).await.get("/api/state").await;
    let view = json!({
        "server": "docs",
        "tool": "chart",
        "resourceUri": "ui://chart",
        "toolCallId": "call-1",
    });
    assert_eq!(state["recordedViews"], json!([view]));
}

#[test]
fn a_recorded_change_is_taken_back_with_its_comment() {
    let home = Home::new();
    home.write(CONFIG, "{mcp: {servers: {\n  b: {command: 'b'},\n}}}");
    home.run(&["configure", "b", "--disable"]).succeeds();
    let config = home.path(".openclaw").join("openclaw.json");
    let record = include_str!("stored/history-format-1.json");
    let record = record.replace("\"CONFIG\"", &json!(config).to_string());
    let database = rusqlite::Connection::open(home.path(".openclaw/openclaw-mcp/state.sqlite"));
    let insert = "INSERT INTO history SELECT NULL, config, at_ms, 0, ?1 FROM history";
    database.unwrap().execute(insert, [record]).unwrap();

    home.run(&["undo"]).succeeds();
    assert!(home.read(CONFIG).contains("a: {command: 'a'}, // why\n"));
}
