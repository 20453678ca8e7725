//! Export, launch and merge.

use serde_json::{Value, json};

use super::parse_toml;
use crate::projection::document::{Format, value_at};
use crate::projection::{Client, MergeReport, Projection};
use crate::testing::{World, assert_fails, options, pass};

const URL: &str = "https://h/mcp";

pub(super) async fn project(world: &World, client: Client, settings: Value) -> Projection {
    let options = options(settings);
    world.mcp().project(client, &options).await.unwrap()
}

pub(super) async fn merge(world: &World, projection: &Projection) -> MergeReport {
    let mcp = world.mcp();
    mcp.write_projection(projection, None).await.unwrap()
}

/// The entries in the projection's config.
pub(super) fn entries(projection: &Projection) -> Value {
    let profile = projection.client.profile();
    let document = match profile.format() {
        Format::Toml => parse_toml(&projection.config),
        Format::Json => serde_json::from_str(&projection.config).unwrap(),
    };
    value_at(&document, profile.section()).clone()
}

/// The field of each omission, or its server if all of that is left out.
pub(super) fn left_out(projection: &Projection) -> Vec<&str> {
    projection
        .omissions
        .iter()
        .map(|omission| omission.field.as_deref().unwrap_or(&omission.server))
        .collect()
}

#[tokio::test]
async fn each_client_gets_its_own_terms_and_what_it_lacks_is_reported() {
    let headers = json!({"Authorization": "Bearer ${T}"});
    let world = World::with_servers(json!({
        "s": {
            "url": URL,
            "transport": "streamable-http",
            "headers": headers,
            "requestTimeoutMs": 1500,
            "toolFilter": {"include": ["get_*"]},
            "codex": {"defaultToolsApprovalMode": "approve"},
        },
        "off": {"command": "x", "enabled": false},
    }));
    world.host.set_variable("T", "s3cret");
    world.servers.add(URL, &["get_a", "put"]);

    let codex = json!({
        "url": URL,
        "bearer_token_env_var": "T",
        "tool_timeout_sec": 1.5,
        "default_tools_approval_mode": "approve",
        "enabled_tools": ["get_a"],
        "disabled_tools": ["put"],
    });
    let gemini = json!({
        "type": "http",
        "url": URL,
        "headers": headers,
        "timeout": 30_000,
        "includeTools": ["get_a"],
        "excludeTools": ["put"],
    });
    let claude_code = json!({"type": "http", "url": URL, "headers": headers, "timeout": 1500});
    let vscode = json!({
        "type": "http",
        "url": URL,
        "headers": {"Authorization": "Bearer ${env:T}"},
    });
    for (client, expected, omitted) in [
        (Client::Codex, codex, vec!["off"]),
        (Client::Gemini, gemini, vec!["off", "requestTimeoutMs"]),
        (Client::ClaudeCode, claude_code, vec!["off", "toolFilter"]),
        (
            Client::Vscode,
            vscode,
            vec!["off", "requestTimeoutMs", "toolFilter"],
        ),
        (Client::ClaudeDesktop, Value::Null, vec!["off", "s"]),
    ] {
        let projection = project(&world, client, json!({})).await;
        assert_eq!(entries(&projection)["s"], expected, "{client}");
        assert_eq!(left_out(&projection), omitted, "{client}");
    }

    let openclaw = entries(&project(&world, Client::Openclaw, json!({})).await);
    assert_eq!(openclaw["s"]["url"], URL);
    assert_eq!(openclaw["s"].get("codex"), None);
}

#[tokio::test]
async fn a_list_of_agents_never_makes_a_server_global() {
    let with_agents = |agents| json!({"command": "x", "codex": {"agents": agents}});
    let world = World::with_servers(json!({
        "main": with_agents(json!(["Main"])),
        "empty": with_agents(json!([])),
        "odd": with_agents(json!("main")),
    }));
    for (client, agent, expected) in [
        (Client::Codex, Some("main"), 1),
        (Client::Codex, Some("other"), 0),
        (Client::Codex, None, 0),
        (Client::Gemini, None, 1),
    ] {
        let projection = project(&world, client, json!({"agent": agent})).await;
        assert_eq!(projection.servers.len(), expected, "{client} {agent:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_secret_is_written_only_on_request_and_never_as_an_argument() {
    let world = World::with_servers(json!({
        "local": {"command": "x", "env": {"API_KEY": "s3cret"}},
        "remote": {"url": URL, "transport": "streamable-http", "auth": "oauth"},
    }));
    let not_logged_in = project(&world, Client::Codex, json!({"reveal": true})).await;
    assert_eq!(
        not_logged_in.omissions[0].hint.as_deref(),
        Some("Log in to \"remote\".")
    );

    let mcp = world.mcp();
    mcp.begin_login("remote", &Default::default())
        .await
        .unwrap();
    mcp.complete_login("remote", "good", None).await.unwrap();
    // The first access token expires, so the export has to refresh it.
    pass(3_600_000).await;

    for client in [Client::ClaudeCode, Client::Codex, Client::Gemini] {
        let guarded = project(&world, client, json!({})).await;
        assert_eq!(left_out(&guarded), ["local", "remote"]);

        let revealed = project(&world, client, json!({"reveal": true})).await;
        assert!(revealed.config.contains("Bearer access-2"));
        assert!(!revealed.config.contains("refresh-"));

        let launch = project(&world, client, json!({"launchDirectory": "/f"})).await;
        let arguments = launch.arguments.concat();
        assert_eq!(launch.servers.len(), 2);
        assert!(!arguments.contains("s3cret"));
        assert!(!arguments.contains("access-"));
    }
}

#[tokio::test]
async fn a_merge_keeps_all_else_in_the_file_and_a_backup() {
    let json = concat!(
        "{\r\n",
        "  // mine\r\n",
        "  \"theme\": 1,\r\n",
        "  \"mcpServers\": {\"s\": {\"command\": \"old\", \"trust\": true}, \"own\": {},},\r\n",
        "}\r\n",
    );
    let toml = concat!(
        "# mine\r\n",
        "model = 'm'\r\n\r\n",
        "[mcp_servers.s]\r\n",
        "command = \"old\" # why\r\n",
        "required = true\r\n",
    );
    for (client, path, text) in [
        (Client::Gemini, "/home/user/.gemini/settings.json", json),
        (Client::Codex, "/home/user/.codex/config.toml", toml),
    ] {
        let world = World::with_servers(json!({"s": {"command": "new"}}));
        world.host.set_file(path, text);
        let projection = project(&world, client, json!({})).await;
        // The second merge changes nothing, and so must leave the backup alone.
        merge(&world, &projection).await;
        merge(&world, &projection).await;
        assert_eq!(world.host.file(path).unwrap(), text.replace("old", "new"));
        assert_eq!(world.host.file(format!("{path}.bak")).unwrap(), text);
    }
}

#[tokio::test]
async fn a_merge_names_what_it_replaced_and_what_it_left_behind() {
    let world = World::with_servers(json!({
        "same": {"command": "x"},
        "other": {"command": "x"},
        "new": {"command": "x"},
        "off": {"command": "x", "enabled": false},
    }));
    let own = "{mcpServers: {same: {command: 'x'}, other: {command: 'mine'}, off: {command: 'x'}}}";
    world.host.set_file("/home/user/.gemini/settings.json", own);
    let projection = project(&world, Client::Gemini, json!({})).await;
    let report = merge(&world, &projection).await;
    assert_eq!(report.replaced, ["other"]);
    assert_eq!(report.left_behind, ["off"]);
}

#[tokio::test]
async fn a_merge_refuses_the_registry_and_a_damaged_projection() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let mcp = world.mcp();
    let mut projection = project(&world, Client::Gemini, json!({})).await;
    let registry = Some("/home/user/.openclaw/openclaw.json");
    assert_fails(
        mcp.write_projection(&projection, registry).await,
        "the registry itself",
    );
    projection.config.push('}');
    assert_fails(
        mcp.write_projection(&projection, None).await,
        "cannot be parsed",
    );
}

#[tokio::test]
async fn a_server_cannot_change_the_environment_of_a_launched_codex() {
    let with_env = |name: &str, value: &str| json!({"command": "x", "env": {name: value}});
    let world = World::with_servers(json!({
        "path": with_env("PATH", "/x:${PATH}"),
        "proxy": with_env("https_proxy", "http://u:s3cret@h"),
    }));
    world.host.set_variable("PATH", "/bin");
    let launch = project(&world, Client::Codex, json!({"launchDirectory": "/f"})).await;
    assert_eq!(
        entries(&launch),
        json!({"path": with_env("PATH", "/x:/bin")})
    );
    assert!(launch.environment.is_empty());
}

#[tokio::test]
async fn the_proxy_entry_finds_the_registry_from_any_directory() {
    let env = json!({"A": "${SET}", "B": "${UNSET}"});
    let world = World::with_servers(json!({"s": {"command": "x", "env": env}}));
    world.host.set_variable("OPENCLAW_STATE_DIR", "state");
    world.host.set_variable("SET", "1");
    let projection = project(&world, Client::ClaudeCode, json!({"proxyProgram": "p"})).await;
    assert_eq!(
        entries(&projection)["openclaw-proxy"]["env"],
        json!({"OPENCLAW_STATE_DIR": "/project/state", "SET": "${SET}"})
    );
    assert_eq!(left_out(&projection), ["the value of UNSET"]);
}

#[tokio::test]
async fn the_proxy_entry_leaves_room_for_a_prefix_and_time_for_codex() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let claude = project(&world, Client::ClaudeCode, json!({"proxyProgram": "p"})).await;
    let args = json!(["proxy", "--max-name-length=43", "--max-message-size=10"]);
    assert_eq!(entries(&claude)["openclaw-proxy"]["args"], args);

    let codex = project(&world, Client::Codex, json!({"proxyProgram": "p"})).await;
    let codex = entries(&codex);
    assert_eq!(codex["openclaw-proxy"]["args"][2], "--wait=25");
    assert_eq!(
        codex["openclaw-proxy"]["startup_timeout_sec"].as_f64(),
        Some(30.0)
    );
}
