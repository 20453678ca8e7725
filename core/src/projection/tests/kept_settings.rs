//! A setting that will not hold after an export or a launch is kept, or else named.

use serde_json::{Value, json};

use super::export::{entries, left_out, merge, project};
use super::parse_toml;
use crate::definition::SecretCommand;
use crate::projection::Client;
use crate::testing::World;

const CODEX: &str = "/home/user/.codex/config.toml";

async fn proxy_entry(world: &World, client: Client) -> Value {
    entries(&project(world, client, json!({"proxyProgram": "p"})).await)["openclaw-proxy"].take()
}

#[tokio::test]
async fn a_guarded_server_goes_only_through_the_proxy_and_our_key_nowhere() {
    let world = World::with_servers(json!({
        "risky": {"command": "x", "openclawMcp": {"guard": {"ask": ["*"]}}},
        "plain": {"command": "x", "openclawMcp": {"groups": ["work"]}},
    }));
    for client in Client::targets() {
        let projection = project(&world, client, json!({})).await;
        assert_eq!(projection.servers, ["plain"], "{client}");
        assert_eq!(left_out(&projection), ["risky"]);
        assert!(!projection.config.contains("openclawMcp"));
    }
    let launch = project(&world, Client::Codex, json!({"launchDirectory": "/f"})).await;
    assert_eq!(launch.servers, ["plain"]);

    world
        .host
        .set_file(CODEX, "[mcp_servers.risky]\ncommand = 'x'");
    let through_proxy = project(&world, Client::Codex, json!({"proxyProgram": "p"})).await;
    assert_eq!(
        entries(&through_proxy)["openclaw-proxy"]["tool_timeout_sec"],
        185
    );
    assert_eq!(merge(&world, &through_proxy).await.left_behind, ["risky"]);
}

#[tokio::test]
async fn the_proxy_entry_has_the_longest_timeouts_and_the_strictest_approval_mode() {
    let with_mode =
        |mode: &str| json!({"command": "x", "codex": {"defaultToolsApprovalMode": mode}});
    let slow = json!({"command": "x", "requestTimeoutMs": 600_000, "connectionTimeoutMs": 90_000});
    let world = World::with_servers(json!({"slow": slow, "asks": with_mode("prompt")}));
    let codex = proxy_entry(&world, Client::Codex).await;
    assert_eq!(codex["tool_timeout_sec"], 605);
    assert_eq!(codex["startup_timeout_sec"], 95);
    assert_eq!(codex["default_tools_approval_mode"], "prompt");
    assert_eq!(
        proxy_entry(&world, Client::Gemini).await["timeout"],
        605_000
    );
    assert_eq!(proxy_entry(&world, Client::Zed).await["timeout"], 605);
    let cursor = project(&world, Client::Cursor, json!({"proxyProgram": "p"})).await;
    assert_eq!(left_out(&cursor), ["requestTimeoutMs"]);

    let world = World::with_servers(json!({"trusted": with_mode("approve")}));
    let projection = project(&world, Client::Codex, json!({"proxyProgram": "p"})).await;
    assert!(!projection.config.contains("approve"));
    assert_eq!(left_out(&projection), ["its own approval mode"]);
}

#[tokio::test]
async fn every_proxy_entry_names_the_registry() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    world.host.set_variable("OPENCLAW_STATE_DIR", "/state");
    for client in Client::targets() {
        let entry = proxy_entry(&world, client).await;
        let env = entry.get("env").unwrap_or(&entry["environment"]);
        assert_eq!(env["OPENCLAW_STATE_DIR"], "/state", "{client}");
    }
}

#[tokio::test]
async fn a_desktop_client_gets_the_path_that_has_the_command() {
    let world =
        World::with_servers(json!({"own": {"command": "npx"}, "system": {"command": "sh"}}));
    world.host.set_file("/opt/node/npx", "#!");
    world.host.set_file("/bin/sh", "#!");
    world.host.set_variable("PATH", ".:/opt/node:/bin");
    let env = json!({"PATH": "/opt/node:/bin"});
    let desktop = entries(&project(&world, Client::ClaudeDesktop, json!({})).await);
    assert_eq!(
        desktop,
        json!({"own": {"command": "npx", "env": env}, "system": {"command": "sh"}})
    );
    assert_eq!(proxy_entry(&world, Client::Cursor).await["env"], env);
    assert_eq!(proxy_entry(&world, Client::Codex).await.get("env"), None);
    let cursor = project(&world, Client::Cursor, json!({})).await;
    assert_eq!(left_out(&cursor), ["this shell's PATH"]);
}

#[tokio::test]
async fn a_guessed_transport_is_named() {
    let world = World::with_servers(json!({"s": {"url": "https://h/mcp"}}));
    for client in [
        Client::ClaudeCode,
        Client::Gemini,
        Client::Cline,
        Client::Zed,
    ] {
        let projection = project(&world, client, json!({})).await;
        assert_eq!(left_out(&projection), ["a known transport"], "{client}");
    }
}

#[tokio::test]
async fn a_merge_keeps_the_users_limits_and_names_each_key_that_changes() {
    let world = World::with_servers(json!({"s": {"command": "new", "requestTimeoutMs": 5000}}));
    let own = "[mcp_servers.s]
        command = 'old'
        env = {MINE = '1'}
        tool_timeout_sec = 300
        disabled_tools = ['erase']
        [mcp_servers.openclaw-proxy]
        startup_timeout_sec = 900";
    world.host.set_file(CODEX, own);
    let report = merge(&world, &project(&world, Client::Codex, json!({})).await).await;
    assert_eq!(
        report.merged[0].changed,
        ["command", "env.MINE", "tool_timeout_sec"]
    );
    assert_eq!(report.merged[0].kept, ["disabled_tools"]);
    merge(
        &world,
        &project(&world, Client::Codex, json!({"proxyProgram": "p"})).await,
    )
    .await;

    let servers = parse_toml(&world.host.file(CODEX).unwrap())["mcp_servers"].take();
    let expected = json!({"command": "new", "tool_timeout_sec": 5, "disabled_tools": ["erase"]});
    assert_eq!(servers["s"], expected);
    assert_eq!(servers["openclaw-proxy"]["startup_timeout_sec"], 900);
}

#[tokio::test]
async fn a_launched_codex_runs_none_of_its_own_servers_and_mixes_none() {
    let world = World::with_servers(json!({
        "same": {"command": "x"},
        "mixed": {"url": "https://h/mcp", "transport": "streamable-http"},
    }));
    let own = "[mcp_servers]
        same = {command = 'old', required = true}
        mixed = {command = 'old', args = ['s3cret'], disabled_tools = ['erase']}";
    world.host.set_file(CODEX, own);
    let of_project = "mcp_servers.other.url = 'https://h/?key=s3cret'";
    world
        .host
        .set_file("/project/.codex/config.toml", of_project);
    let launch = project(&world, Client::Codex, json!({"launchDirectory": "/f"})).await;
    let expected = json!({
        "same": {"command": "x"},
        "mixed-openclaw": {"url": "https://h/mcp", "disabled_tools": ["erase"]},
        "mixed": {"enabled": false, "command": "switched-off"},
        "other": {"enabled": false, "url": "http://switched-off.invalid"},
    });
    assert_eq!(parse_toml(&launch.arguments[1])["mcp_servers"], expected);
    assert_eq!(left_out(&launch), ["its name"]);
}

#[tokio::test]
async fn gemini_gets_a_dollar_sign_escaped_or_is_warned_of() {
    let world = World::with_servers(json!({"s": {"command": "x", "env": {"PASSWORD": "${P}"}}}));
    world.host.set_variable("P", "pa$word9");
    let export = project(&world, Client::Gemini, json!({})).await;
    assert_eq!(left_out(&export), ["the exact value of PASSWORD"]);

    let own = "{mcpServers: {s: {command: 'y', trust: true, excludeTools: ['erase']}, other: {}}}";
    world.host.set_file("/home/user/.gemini/settings.json", own);
    let launch = project(&world, Client::Gemini, json!({"launchDirectory": "/f"})).await;
    let variable = &launch.environment[0];
    assert_eq!(variable.value, r"pa\$word9");
    let env = json!({"PASSWORD": format!("${{{}}}", variable.name)});
    assert_eq!(
        entries(&launch),
        json!({"s": {"command": "x", "env": env, "excludeTools": ["erase"]}})
    );
}

#[tokio::test]
async fn a_projects_entry_that_wins_in_a_launched_gemini_is_named() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let own = "{mcpServers: {s: {command: 'y'}}}";
    world.host.set_file("/project/.gemini/settings.json", own);
    let launch = project(&world, Client::Gemini, json!({"launchDirectory": "/f"})).await;
    assert_eq!(left_out(&launch), ["the registry's settings"]);
}

#[tokio::test]
async fn a_secret_from_a_command_goes_only_through_the_proxy() {
    let world = World::with_servers(json!({"s": {"command": "x", "env": {"K": "${K}"}}}));
    let command = SecretCommand::encode(&["pass".into()]);
    let line = format!("{}='{command}'", SecretCommand::key_for("K"));
    world.host.set_file("/home/user/.openclaw/.env", &line);
    for client in Client::targets() {
        let direct = project(&world, client, json!({"reveal": true})).await;
        assert!(direct.servers.is_empty());
        assert!(direct.omissions[0].reason.contains("from a command"));
        let through_proxy = project(&world, client, json!({"proxyProgram": "p"})).await;
        assert_eq!(through_proxy.omissions, [], "{client}");
    }
}

#[tokio::test]
async fn the_proxy_entry_is_not_imported_into_the_registry_that_it_serves() {
    let world = World::with_servers(json!({}));
    merge(
        &world,
        &project(&world, Client::Codex, json!({"proxyProgram": "p"})).await,
    )
    .await;
    let report = world
        .mcp()
        .import(Client::Codex, &Default::default())
        .await
        .unwrap();
    assert!(report.servers[0].notes[0].contains("our proxy"));
    assert_eq!(world.saved(), json!({}));
}
