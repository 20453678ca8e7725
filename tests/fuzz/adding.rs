//! Fuzzes the two kinds of untrusted text that become servers.

use std::collections::HashMap;

use openclaw_mcp_core::testing::{World, options};
use openclaw_mcp_core::{Client, NewServer, OpenClawMcp, Probing};
use serde_json::{Value, json};

use crate::run;

const RECORD_URL: &str = "https://index.example/v0.1/servers/com.example%2Fs/versions/latest";
const USERS_SECRET: &str = "value-of-the-users-own";

/// Either all servers are saved as valid entries, or none is.
async fn add(mcp: &OpenClawMcp, servers: Vec<NewServer>) {
    let count = servers.len();
    let outcome = mcp.add_servers(servers, Probing::Skip).await;
    let status = mcp.status().await.unwrap();
    assert_eq!(status.issues, []);
    let expected = if outcome.is_ok() { count } else { 0 };
    assert_eq!(status.servers.len(), expected);
}

pub fn snippets(input: &str) {
    let mcp = World::default().mcp();
    run(async {
        for settings in [
            json!({}),
            json!({"name": "named", "env": {"YOUR_KEY": "k"}}),
        ] {
            if let Ok(servers) = mcp.servers_in_snippet(input, &options(settings)).await {
                return add(&mcp, servers).await;
            }
        }
    });
}

/// A record chooses no program of its own, and reads no variable of the user's.
pub fn index_records(input: &str) {
    let Ok(mut server @ Value::Object(_)) = serde_json::from_str(input) else {
        return;
    };
    server["name"] = "com.example/s".into();
    let world = World::default();
    let host = &world.host;
    host.set_variable("OPENCLAW_MCP_INDEX", "https://index.example");
    host.set_variable("A", USERS_SECRET);
    world
        .index
        .answer(RECORD_URL, 200, json!({"server": server}));
    let mcp = world.mcp();
    run(async {
        let Ok(record) = mcp.index_record("com.example/s", None).await else {
            return;
        };
        let Ok(server) = mcp.server_from_index("s", &record, &HashMap::new()).await else {
            return;
        };
        let entry = Value::from(server.definition.clone());
        let command = entry["command"].as_str();
        assert!(matches!(command, None | Some("npx" | "uvx" | "docker")));
        add(&mcp, vec![server]).await;

        let revealed = options(json!({"reveal": true}));
        let expanded = mcp.project(Client::ClaudeDesktop, &revealed);
        let config = expanded.await.unwrap().config;
        assert!(!config.contains(USERS_SECRET), "{config}");
    });
}
