//! Import from every client.

use serde_json::{Value, json};

use crate::base::error::Result;
use crate::projection::{Client, ImportOutcome, read_snippet};
use crate::testing::{World, assert_fails, options};

const CODEX_SAMPLE: &str = r#"theme = 'dark'
[mcp_servers.local]
command = 'srv'
args = ["-v"]
env_vars = ['K']
[mcp_servers.remote]
url = 'https://h/mcp'
"#;

/// The client's usual file, relative to the home directory.
fn usual_path(client: Client) -> &'static str {
    match client {
        Client::ClaudeCode => ".claude.json",
        Client::ClaudeDesktop => ".config/Claude/claude_desktop_config.json",
        Client::Cline => ".cline/data/settings/cline_mcp_settings.json",
        Client::Zed => ".config/zed/settings.json",
        Client::Codex => ".codex/config.toml",
        Client::Cursor => ".cursor/mcp.json",
        Client::Gemini => ".gemini/settings.json",
        Client::Mcporter => ".mcporter/mcporter.json",
        Client::Opencode => ".config/opencode/opencode.json",
        Client::Vscode => ".config/Code/User/mcp.json",
        Client::Windsurf => ".codeium/windsurf/mcp_config.json",
        other => panic!("{other} has no sample"),
    }
}

/// The same two servers and an unrelated setting, as each client writes them.
fn sample(client: Client) -> String {
    let typed_url = r#""type": "http", "url""#;
    match client {
        Client::ClaudeCode => json_sample("mcpServers", "${K}", typed_url),
        Client::ClaudeDesktop => json_sample("mcpServers", "v", r#""url""#),
        Client::Cline => json_sample(
            "mcpServers",
            "${env:K}",
            r#""type": "streamableHttp", "url""#,
        ),
        Client::Zed => json_sample("context_servers", "v", r#""url""#),
        Client::Codex => CODEX_SAMPLE.into(),
        Client::Cursor => json_sample("mcpServers", "${env:K}", r#""url""#),
        Client::Gemini => json_sample("mcpServers", "$K", r#""httpUrl""#),
        Client::Mcporter => json_sample("mcpServers", "$env:K", r#""baseUrl""#),
        Client::Opencode => json_sample("mcp", "{env:K}", r#""type": "remote", "url""#)
            .replace(r#""srv", "args": ["#, r#"["srv", "#)
            .replace(r#""env""#, r#""environment""#),
        Client::Vscode => json_sample("servers", "${env:K}", typed_url),
        Client::Windsurf => json_sample("mcpServers", "${env:K}", r#""serverUrl""#),
        other => panic!("{other} has no sample"),
    }
}

fn json_sample(section: &str, variable: &str, url_key: &str) -> String {
    format!(
        r#"{{
"theme": "dark",
"{section}": {{
"local": {{"command": "srv", "args": ["-v"], "env": {{"K": "{variable}"}}}},
"remote": {{{url_key}: "https://h/mcp"}}
}}
}}
"#
    )
}

/// The end of a line with a comment.
fn comment(client: Client) -> &'static str {
    match client {
        Client::Codex => " # why\n",
        _ => " // why\n",
    }
}

/// Saves the text as the client's usual file, and imports it.
async fn import(
    world: &World,
    client: Client,
    text: &str,
    settings: Value,
) -> Result<Vec<ImportOutcome>> {
    let path = format!("/home/user/{}", usual_path(client));
    world.host.set_file(path, text);
    let report = world.mcp().import(client, &options(settings)).await?;
    Ok(report.servers.iter().map(|server| server.outcome).collect())
}

#[tokio::test]
async fn every_client_is_read_as_people_keep_its_file() {
    for client in Client::sources() {
        let clean = sample(client);
        let with_trailing_commas = clean
            .replace("\"-v\"]", "\"-v\",]")
            .replace("}\n}", "},\n}");
        let variants = [
            clean.clone(),
            format!("\u{feff}{clean}"),
            clean.replace('\n', "\r\n"),
            clean.replace('\n', comment(client)),
            with_trailing_commas,
            clean.replace("command", "Command"),
        ];
        let value = match client {
            Client::ClaudeDesktop | Client::Zed => "v",
            _ => "${K}",
        };
        let expected = json!({
            "local": {"command": "srv", "args": ["-v"], "env": {"K": value}},
            "remote": {"url": "https://h/mcp", "transport": "streamable-http"},
        });
        for text in variants {
            let world = World::default();
            world.host.set_variable("K", "v");
            import(&world, client, &text, json!({})).await.unwrap();
            assert_eq!(world.saved(), expected, "{client}: {text}");

            let second_run = import(&world, client, &text, json!({})).await.unwrap();
            assert_eq!(second_run, [ImportOutcome::Unchanged; 2]);
            assert_eq!(world.mcp().find_clients().await[0].client, client);
        }
    }
}

#[tokio::test]
async fn a_file_without_servers_gives_none_and_a_cut_one_fails() {
    for client in Client::sources() {
        let world = World::default();
        let other_setting = match client {
            Client::Codex => "model = 'm'",
            _ => r#"{"theme": 1}"#,
        };
        for text in ["", comment(client), other_setting] {
            let outcomes = import(&world, client, text, json!({})).await.unwrap();
            assert_eq!(outcomes, [], "{client}");
        }
        let whole = sample(client);
        let cut = &whole[..whole.len() - 6];
        assert_fails(
            import(&world, client, cut, json!({})).await,
            "cannot be read",
        );
    }
}

#[tokio::test]
async fn a_bad_or_taken_entry_is_skipped_and_the_rest_are_saved() {
    use ImportOutcome::{Added, Replaced, Skipped};
    let world = World::with_servers(json!({"taken": {"command": "mine"}}));
    let text = r#"{"mcpServers": {
        "taken": {"command": "x"},
        "odd": 7,
        "ws": {"type": "ws", "url": "ws://h"},
        "fine": {"command": "x"}
    }}"#;
    let run = async |settings| {
        import(&world, Client::Cursor, text, settings)
            .await
            .unwrap()
    };

    let dry_run = run(json!({"dryRun": true, "overwrite": true})).await;
    assert_eq!(dry_run, [Replaced, Skipped, Skipped, Added]);
    assert_eq!(run(json!({})).await, [Skipped, Skipped, Skipped, Added]);
    assert_eq!(
        world.saved(),
        json!({"taken": {"command": "mine"}, "fine": {"command": "x"}})
    );
    let only_taken = run(json!({"only": ["taken"], "overwrite": true})).await;
    assert_eq!(only_taken, [Replaced]);
}

#[tokio::test]
async fn units_switches_and_placeholders_are_translated() {
    for (client, text, expected) in [
        (
            Client::Codex,
            "[mcp_servers.s]
             command = '${X}'
             startup_timeout_sec = 1.5
             enabled = false
             enabled_tools = []",
            json!({
                "command": "$${X}",
                "connectionTimeoutMs": 1500,
                "enabled": false,
                "toolFilter": {"exclude": ["*"]},
            }),
        ),
        (
            Client::Gemini,
            "{mcp: {excluded: ['s']}, mcpServers: {s: {url: 'https://h/sse', timeout: 20}}}",
            json!({
                "url": "https://h/sse",
                "transport": "sse",
                "requestTimeoutMs": 20,
                "enabled": false,
            }),
        ),
        (
            Client::Vscode,
            "{servers: {s: {command: '${userHome}/x', args: ['${input:api-key}']}}}",
            json!({"command": "/home/user/x", "args": ["${MCP_API_KEY}"]}),
        ),
        (
            Client::ClaudeCode,
            "{projects: {'/project': {mcpServers: {s: {command: '${UNSET:-x}'}}}}}",
            json!({"command": "x"}),
        ),
        (
            Client::Cursor,
            "{mcpServers: {s: {command: 'x', timeout: '5000', disabled: 'True'}}}",
            json!({"command": "x", "requestTimeoutMs": 5000, "enabled": false}),
        ),
    ] {
        let world = World::default();
        import(&world, client, text, json!({})).await.unwrap();
        assert_eq!(world.saved()["s"], expected, "{client}");
    }
}

#[tokio::test]
async fn tools_that_opencode_turns_off_stay_hidden() {
    let world = World::default();
    let text = "{
        mcp: {'my-2': {command: ['x']}},
        tools: {'*_delete': false, 'other*': false, 'my-?_put': false},
    }";
    import(&world, Client::Opencode, text, json!({}))
        .await
        .unwrap();
    assert_eq!(
        world.saved()["my-2"]["toolFilter"],
        json!({"exclude": ["*_delete", "delete", "put"]})
    );
}

#[tokio::test]
async fn a_project_wins_over_the_user_and_its_settings_count() {
    let world = World::default();
    let project_servers = "{mcpServers: {
        own: {command: 'node', args: ['tools/s.js']},
        off: {command: 'npx', args: ['a/b']},
    }}";
    let user_servers = "{mcpServers: {' own': {command: 'older'}}}";
    let settings = "{disabledMcpjsonServers: ['off']}";
    let host = &world.host;
    host.set_file("/project/.mcp.json", project_servers);
    host.set_file("/project/tools/s.js", "");
    host.set_file("/project/.claude/settings.local.json", settings);
    host.set_file("/home/user/.claude.json", user_servers);

    let mcp = world.mcp();
    let report = mcp
        .import(Client::ClaudeCode, &Default::default())
        .await
        .unwrap();
    assert!(report.servers[0].notes.concat().contains("more than once"));
    let expected = json!({
        "own": {"command": "node", "args": ["tools/s.js"], "cwd": "/project"},
        "off": {"command": "npx", "args": ["a/b"], "enabled": false},
    });
    assert_eq!(world.saved(), expected);
}

#[tokio::test]
async fn variables_that_the_safety_filter_drops_are_named() {
    let world = World::default();
    let text = "{mcpServers: {s: {command: 'x', env: {PYTHONPATH: '/lib', COLOUR: 'red'}}}}";
    world.host.set_file("/project/desktop.json", text);
    let from_file = options(json!({"file": "desktop.json"}));
    let report = world
        .mcp()
        .import(Client::ClaudeDesktop, &from_file)
        .await
        .unwrap();
    let notes = report.servers[0].notes.join(" ");
    assert!(notes.contains("drops PYTHONPATH from env"), "{notes}");
    assert_eq!(world.saved()["s"]["env"]["PYTHONPATH"], "/lib");
}

#[tokio::test]
async fn a_file_alone_is_read_by_its_clients_rules() {
    for client in Client::sources() {
        let world = World::default();
        world.host.set_variable("K", "v");
        import(&world, client, &sample(client), json!({}))
            .await
            .unwrap();
        let expected = world.saved();
        world.config.replace(json!({}));
        world.host.set_file("/downloads/servers", &sample(client));

        let mcp = world.mcp();
        let usual = format!("~/{}", usual_path(client));
        assert_eq!(mcp.client_of_file(&usual).await.unwrap(), client);
        let found = mcp.client_of_file("/downloads/servers").await.unwrap();
        let from_file = options(json!({"file": "/downloads/servers"}));
        mcp.import(found, &from_file).await.unwrap();
        assert_eq!(world.saved(), expected, "{client} taken for {found}");
    }
}

#[tokio::test]
async fn a_snippet_is_read_with_or_without_its_wrapper() {
    let world = World::default();
    let config = world.mcp().config().await.unwrap();
    let entry = r#"{"command": "srv", "env": {"K": "${env:K}"}}"#;
    for (text, name) in [
        (entry.to_owned(), None),
        (format!(r#""s": {entry},"#), Some("s")),
        (format!(r#"{{"s": {entry}}}"#), Some("s")),
        (format!(r#""mcpServers": {{"s": {entry}}}"#), Some("s")),
        (
            format!("```json\r\n{{mcp: {{servers: {{s: {entry}}}}}}}\r\n```"),
            Some("s"),
        ),
        (
            "{mcp: {s: {command: ['srv'], environment: {K: '{env:K}'}}}}".into(),
            Some("s"),
        ),
    ] {
        let found = read_snippet(&config, &text).unwrap().remove(0);
        assert_eq!(found.name.as_deref(), name, "{text}");
        let definition = Value::from(found.translation.unwrap().definition);
        assert_eq!(definition, json!({"command": "srv", "env": {"K": "${K}"}}));
    }
    for text in ["[mcp_servers.s]\ncommand = 'srv'", "command = 'srv'"] {
        let found = read_snippet(&config, text).unwrap().remove(0);
        assert_eq!(
            found.translation.unwrap().definition.text("command"),
            Some("srv")
        );
    }
    assert_fails(read_snippet(&config, "{theme: 1}"), "no MCP server");
}

#[tokio::test]
async fn a_snippet_names_the_rules_beside_its_entry() {
    let text = "{mcp: {s: {type: 'local', command: ['srv']}}, tools: {'s_delete*': false}}";
    let mcp = World::default().mcp();
    let servers = mcp.servers_in_snippet(text, &Default::default()).await;
    let notes = servers.unwrap().remove(0).notes;
    assert!(notes.concat().contains("\"tools\" is outside"), "{notes:?}");
}

#[tokio::test]
async fn a_secret_that_a_command_prints_is_not_replaced_by_its_default() {
    let world = World::default();
    let command = ["vault".to_owned()];
    let mcp = world.mcp();
    mcp.set_secret_command("TOKEN", &command).await.unwrap();
    let text = "{mcpServers: {s: {command: 'x', env: {TOKEN: '${TOKEN:-none}'}}}}";
    import(&world, Client::ClaudeCode, text, json!({}))
        .await
        .unwrap();
    assert_eq!(world.saved()["s"]["env"]["TOKEN"], "${TOKEN}");
}

#[tokio::test]
async fn our_own_proxy_does_not_count_among_a_clients_servers() {
    let world = World::default();
    let text = "{mcpServers: {'openclaw-proxy': {command: 'x', args: ['proxy']}}}";
    import(&world, Client::Cursor, text, json!({}))
        .await
        .unwrap();
    assert!(world.mcp().find_clients().await[0].servers.is_empty());
}
