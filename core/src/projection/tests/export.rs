use serde_json::{Value, json};

use crate::projection::merge::toml_as_json;
use crate::testing::{World, options};
use crate::{Client, Projection};

async fn project(world: &World, client: Client, settings: Value) -> (Value, Projection) {
    let projection = world
        .mcp()
        .project(client, &options(settings))
        .await
        .unwrap();
    let document = match client {
        Client::Codex => toml_as_json(
            projection
                .config
                .parse::<toml_edit::DocumentMut>()
                .unwrap()
                .as_item(),
        ),
        _ => serde_json::from_str(&projection.config).unwrap(),
    };
    (
        client
            .section()
            .iter()
            .fold(&document, |value, key| &value[key])
            .clone(),
        projection,
    )
}

fn left_out(projection: &Projection) -> Vec<&str> {
    projection
        .omissions
        .iter()
        .map(|omission| omission.field.as_deref().unwrap_or(&omission.server))
        .collect()
}

#[tokio::test]
async fn each_client_gets_its_own_terms_and_hears_what_it_lacks() {
    let url = "https://h/mcp";
    let entry = json!({"url": url, "transport": "streamable-http", "headers": {"Authorization": "Bearer ${T}"}, "requestTimeoutMs": 1500,
        "toolFilter": {"include": ["get_*"]}, "codex": {"defaultToolsApprovalMode": "approve"}});
    let world = World::with_servers(json!({"s": entry, "off": {"command": "x", "enabled": false}}));
    world.host.set_variable("T", "s3cret");
    world.servers.add(url, &["get_a", "put"]);
    let headers = json!({"Authorization": "Bearer ${T}"});
    let codex = json!({"url": url, "bearer_token_env_var": "T", "tool_timeout_sec": 1.5, "default_tools_approval_mode": "approve", "enabled_tools": ["get_a"], "disabled_tools": ["put"]});
    for (client, expected, omitted) in [
        (Client::Codex, codex, vec!["off"]),
        (
            Client::Gemini,
            json!({"type": "http", "url": url, "headers": headers, "timeout": 1500, "includeTools": ["get_a"], "excludeTools": ["put"]}),
            vec!["off"],
        ),
        (
            Client::ClaudeCode,
            json!({"type": "http", "url": url, "headers": headers, "timeout": 1500}),
            vec!["off", "toolFilter"],
        ),
        (
            Client::Vscode,
            json!({"type": "http", "url": url, "headers": {"Authorization": "Bearer ${env:T}"}}),
            vec!["off", "requestTimeoutMs", "toolFilter"],
        ),
        (Client::ClaudeDesktop, Value::Null, vec!["off", "s"]),
    ] {
        let (servers, projection) = project(&world, client, json!({})).await;
        assert_eq!(
            (&servers["s"], left_out(&projection)),
            (&expected, omitted),
            "{client}"
        );
    }
    assert_eq!(
        project(&world, Client::Openclaw, json!({})).await.0["s"].get("codex"),
        None
    );
}

#[tokio::test]
async fn a_list_of_agents_never_makes_a_server_global() {
    let with_agents = |agents| json!({"command": "x", "codex": {"agents": agents}});
    let world = World::with_servers(
        json!({"main": with_agents(json!(["Main"])), "empty": with_agents(json!([])), "odd": with_agents(json!("main"))}),
    );
    for (client, agent, expected) in [
        (Client::Codex, Some("main"), 1),
        (Client::Codex, Some("other"), 0),
        (Client::Codex, None, 0),
        (Client::Gemini, None, 1),
    ] {
        assert_eq!(
            project(&world, client, json!({"agent": agent}))
                .await
                .1
                .servers
                .len(),
            expected,
            "{client} {agent:?}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_secret_is_written_only_on_request_and_never_as_an_argument() {
    let remote = json!({"url": "https://h/mcp", "transport": "streamable-http", "auth": "oauth"});
    let world = World::with_servers(
        json!({"local": {"command": "x", "env": {"API_KEY": "s3cret"}}, "remote": remote}),
    );
    let (_, not_logged_in) = project(&world, Client::Codex, json!({"reveal": true})).await;
    assert_eq!(
        not_logged_in.omissions[0].hint.as_deref(),
        Some("Log in to \"remote\".")
    );
    world
        .mcp()
        .begin_login("remote", &Default::default())
        .await
        .unwrap();
    world
        .mcp()
        .complete_login("remote", "good", None)
        .await
        .unwrap();
    crate::testing::pass(3_600_000).await;

    for client in [Client::ClaudeCode, Client::Codex, Client::Gemini] {
        assert_eq!(
            left_out(&project(&world, client, json!({})).await.1),
            ["local", "remote"]
        );
        let (_, revealed) = project(&world, client, json!({"reveal": true})).await;
        assert!(
            revealed.config.contains("Bearer access-2") && !revealed.config.contains("refresh-")
        );
        let (_, launch) = project(&world, client, json!({"launchDirectory": "/f"})).await;
        assert!(
            launch.servers.len() == 2
                && !["s3cret", "access-"]
                    .iter()
                    .any(|secret| launch.arguments.concat().contains(secret))
        );
    }
}

#[tokio::test]
async fn a_merge_keeps_all_else_in_the_file_and_a_backup() {
    let json = "{\r\n  // mine\r\n  \"theme\": 1,\r\n  \"mcpServers\": {\"s\": {\"command\": \"old\", \"trust\": true}, \"own\": {},},\r\n}\r\n";
    let toml = "# mine\r\nmodel = 'm'\r\n\r\n[mcp_servers.s]\r\ncommand = \"old\" # why\r\nrequired = true\r\n";
    for (client, path, text) in [
        (Client::Gemini, "/home/user/.gemini/settings.json", json),
        (Client::Codex, "/home/user/.codex/config.toml", toml),
    ] {
        let world = World::with_servers(json!({"s": {"command": "new"}}));
        world.host.set_file(path, text);
        for _ in 0..2 {
            world
                .mcp()
                .write_projection(&project(&world, client, json!({})).await.1, None)
                .await
                .unwrap();
        }
        assert_eq!(
            [
                world.host.file(path).unwrap(),
                world.host.file(format!("{path}.bak")).unwrap()
            ],
            [text.replace("old", "new"), text.into()]
        );
    }
}

#[tokio::test]
async fn a_merge_names_what_it_replaced_and_what_it_left_behind() {
    let entry = json!({"command": "x"});
    let world = World::with_servers(
        json!({"same": entry, "other": entry, "new": entry, "off": {"command": "x", "enabled": false}}),
    );
    let own = "{mcpServers: {same: {command: 'x'}, other: {command: 'mine'}, off: {command: 'x'}}}";
    world.host.set_file("/home/user/.gemini/settings.json", own);
    let projection = project(&world, Client::Gemini, json!({})).await.1;
    let report = world
        .mcp()
        .write_projection(&projection, None)
        .await
        .unwrap();
    assert_eq!([report.replaced, report.left_behind], [["other"], ["off"]]);
    let registry = "/home/user/.openclaw/openclaw.json";
    crate::testing::assert_fails(
        world
            .mcp()
            .write_projection(&projection, Some(registry))
            .await,
        "the registry itself",
    );
}

#[tokio::test]
async fn a_server_cannot_steer_the_codex_that_is_launched() {
    let with_env = |name: &str, value: &str| json!({"command": "x", "env": {name: value}});
    let servers = json!({"path": with_env("PATH", "/x:${PATH}"), "proxy": with_env("https_proxy", "http://u:s3cret@h")});
    let world = World::with_servers(servers);
    world.host.set_variable("PATH", "/bin");
    let (servers, launch) = project(&world, Client::Codex, json!({"launchDirectory": "/f"})).await;
    assert_eq!(
        (servers, launch.environment.len()),
        (json!({"path": with_env("PATH", "/x:/bin")}), 0)
    );
}

#[tokio::test]
async fn the_proxy_entry_finds_the_registry_from_any_directory() {
    let world = World::with_servers(
        json!({"s": {"command": "x", "env": {"A": "${SET}", "B": "${UNSET}"}}}),
    );
    world.host.set_variable("OPENCLAW_STATE_DIR", "state");
    world.host.set_variable("SET", "1");
    let (servers, projection) =
        project(&world, Client::ClaudeCode, json!({"proxyProgram": "p"})).await;
    assert_eq!(
        servers["openclaw-proxy"]["env"],
        json!({"OPENCLAW_STATE_DIR": "/project/state", "SET": "${SET}"})
    );
    assert_eq!(left_out(&projection), ["the value of UNSET"]);
}
