//! What a release has stored must open in every later one. The files in `stored/` are never changed, only added to.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use openclaw_mcp_adapters::{Options, SqliteConfigStore};
use openclaw_mcp_core::{OpenClawMcp, Secrets};
use serde_json::{Value, json};

use crate::support::gateway::Gateway;
use crate::support::{Home, Peer};

fn home_with(files: &[&str]) -> Home {
    let (home, samples) = (
        Home::new(),
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/stored/0.1.0"),
    );
    files.iter().for_each(|file| {
        home.write(
            &format!(".openclaw/{file}"),
            fs::read(samples.join(file)).unwrap(),
        )
    });
    home
}

#[test]
fn the_device_key_names_the_same_device() {
    let (home, gateway) = (
        home_with(&["openclaw-mcp/device.json"]),
        Gateway::start(None),
    );
    home.run(&["doctor", "--gateway", "--url", &gateway.url])
        .succeeds();
    assert_eq!(
        gateway.state.lock().connects[0]["device"]["publicKey"],
        "O2onvM62pC1io6jQKm8Nc2UyFXcd4kOmOsBIoYtZ2ik"
    );
}

#[test]
fn a_login_is_found() {
    let status = home_with(&["openclaw.json", "state/openclaw.sqlite"])
        .run(&["status", "--json"])
        .succeeds()
        .json();
    assert_eq!(status["servers"][0]["authStatus"]["state"], "authorized");
}

#[tokio::test]
async fn a_registry_in_a_database_is_read() {
    let home = home_with(&["registry.sqlite"]);
    let mut ports =
        openclaw_mcp_adapters::ports(Options::default().state_dir(home.path("").to_string_lossy()))
            .unwrap();
    ports.config = Arc::new(SqliteConfigStore::new(
        home.path(".openclaw/registry.sqlite"),
    ));
    let definition = OpenClawMcp::new(ports)
        .show("docs", Secrets::Revealed)
        .await
        .unwrap();
    assert_eq!(
        Value::from(definition),
        json!({"url": "https://docs.example/mcp", "auth": "oauth"})
    );
}

#[tokio::test]
async fn the_record_of_views_is_listed() {
    let home = home_with(&["openclaw.json", "openclaw-mcp/app-views.json"]);
    let page = Peer::start(home.command(&["ui", "--port", "0", "--sandbox-port", "0"]));
    let browser = reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .unwrap();
    let entry = browser.get(page.line()).send().await.unwrap();
    let part = |header: &str, separator: &str, index| {
        entry.headers()[header]
            .to_str()
            .unwrap()
            .split(separator)
            .nth(index)
            .unwrap()
    };
    let request = browser
        .get(entry.url().join("/api/state").unwrap())
        .header("cookie", part("set-cookie", ";", 0));
    let state: Value = request
        .header("x-openclaw-key", part("location", "key=", 1))
        .send()
        .await
        .unwrap()
        .json()
        .await
        .unwrap();
    assert_eq!(
        state["recordedViews"],
        json!([{"server": "docs", "tool": "chart", "resourceUri": "ui://chart", "toolCallId": "call-1"}])
    );
}
