use serde_json::{Value, json};

use crate::testing::{World, assert_fails, options};
use crate::{Client, ImportOutcome, Result};

/// Each client's usual file, with the same two servers and an unrelated setting.
fn usual_file(client: Client) -> (&'static str, String) {
    let servers = |section: &str, token: &str, url: &str| {
        format!(
            "{{\n\"theme\": \"dark\",\n\"{section}\": {{\n\"local\": {{\"command\": \"srv\", \"args\": [\"-v\"], \"env\": {{\"K\": \"{token}\"}}}},\n\"remote\": {{{url}: \"https://h/mcp\"}}\n}}\n}}\n"
        )
    };
    match client {
        Client::ClaudeCode => (".claude.json", servers("mcpServers", "${K}", "\"type\": \"http\", \"url\"")),
        Client::ClaudeDesktop => (".config/Claude/claude_desktop_config.json", servers("mcpServers", "v", "\"url\"")),
        Client::Cursor => (".cursor/mcp.json", servers("mcpServers", "${env:K}", "\"url\"")),
        Client::Vscode => (".config/Code/User/mcp.json", servers("servers", "${env:K}", "\"type\": \"http\", \"url\"")),
        Client::Windsurf => (".codeium/windsurf/mcp_config.json", servers("mcpServers", "${env:K}", "\"serverUrl\"")),
        Client::Gemini => (".gemini/settings.json", servers("mcpServers", "$K", "\"httpUrl\"")),
        Client::Mcporter => (".mcporter/mcporter.json", servers("mcpServers", "$env:K", "\"baseUrl\"")),
        Client::Opencode => {
            let text = servers("mcp", "{env:K}", "\"type\": \"remote\", \"url\"");
            (".config/opencode/opencode.json", text.replace("\"srv\", \"args\": [", "[\"srv\", ").replace("\"env\"", "\"environment\""))
        }
        _ => (".codex/config.toml", "theme = 'dark'\n[mcp_servers.local]\ncommand = 'srv'\nargs = [\"-v\"]\nenv_vars = ['K']\n[mcp_servers.remote]\nurl = 'https://h/mcp'\n".into()),
    }
}

async fn import(
    world: &World,
    client: Client,
    text: &str,
    settings: Value,
) -> Result<Vec<ImportOutcome>> {
    world
        .host
        .set_file(format!("/home/user/{}", usual_file(client).0), text);
    Ok(world
        .mcp()
        .import(client, &options(settings))
        .await?
        .servers
        .iter()
        .map(|server| server.outcome)
        .collect())
}

#[tokio::test]
async fn every_client_is_read_as_people_keep_its_file() {
    for client in Client::SOURCES {
        let (clean, comment) = (
            usual_file(client).1,
            if client == Client::Codex {
                " # why\n"
            } else {
                " // why\n"
            },
        );
        let variants = [
            clean.clone(),
            format!("\u{feff}{clean}"),
            clean.replace('\n', "\r\n"),
            clean.replace('\n', comment),
            clean
                .replace("\"-v\"]", "\"-v\",]")
                .replace("}\n}", "},\n}"),
            clean.replace("command", "Command"),
        ];
        let value = if client == Client::ClaudeDesktop {
            "v"
        } else {
            "${K}"
        };
        let expected = json!({"local": {"command": "srv", "args": ["-v"], "env": {"K": value}}, "remote": {"url": "https://h/mcp", "transport": "streamable-http"}});
        for text in variants {
            let world = World::default();
            import(&world, client, &text, json!({})).await.unwrap();
            assert_eq!(world.saved(), expected, "{client}: {text}");
            assert_eq!(
                import(&world, client, &text, json!({})).await.unwrap(),
                [ImportOutcome::Unchanged; 2]
            );
            assert_eq!(world.mcp().find_clients().await[0].client, client);
        }
        for empty in [
            "",
            comment,
            if client == Client::Codex {
                "model = 'm'"
            } else {
                "{\"theme\": 1}"
            },
        ] {
            assert_eq!(
                import(&World::default(), client, empty, json!({}))
                    .await
                    .unwrap(),
                [],
                "{client}"
            );
        }
        assert_fails(
            import(
                &World::default(),
                client,
                &clean[..clean.len() - 6],
                json!({}),
            )
            .await,
            "cannot be read",
        );
    }
}

#[tokio::test]
async fn a_bad_or_taken_entry_is_skipped_and_the_rest_are_saved() {
    use ImportOutcome::{Added, Replaced, Skipped};
    let world = World::with_servers(json!({"taken": {"command": "mine"}}));
    let text = r#"{"mcpServers": {"taken": {"command": "x"}, "odd": 7, "ws": {"type": "ws", "url": "ws://h"}, "fine": {"command": "x"}}}"#;
    let run = async |settings| {
        import(&world, Client::Cursor, text, settings)
            .await
            .unwrap()
    };
    assert_eq!(
        run(json!({"dryRun": true, "overwrite": true})).await,
        [Replaced, Skipped, Skipped, Added]
    );
    assert_eq!(run(json!({})).await, [Skipped, Skipped, Skipped, Added]);
    assert_eq!(
        world.saved(),
        json!({"taken": {"command": "mine"}, "fine": {"command": "x"}})
    );
    assert_eq!(
        run(json!({"only": ["taken"], "overwrite": true})).await,
        [Replaced]
    );
}

#[tokio::test]
async fn units_switches_and_placeholders_are_translated() {
    for (client, text, expected) in [
        (
            Client::Codex,
            "[mcp_servers.s]\ncommand = '${X}'\nstartup_timeout_sec = 1.5\nenabled = false\nenabled_tools = []",
            json!({"command": "$${X}", "connectionTimeoutMs": 1500, "enabled": false, "toolFilter": {"exclude": ["*"]}}),
        ),
        (
            Client::Gemini,
            "{mcp: {excluded: ['s']}, mcpServers: {s: {url: 'https://h/sse', timeout: 20}}}",
            json!({"url": "https://h/sse", "transport": "sse", "requestTimeoutMs": 20, "enabled": false}),
        ),
        (
            Client::Vscode,
            "{servers: {s: {command: '${workspaceFolder}/x', args: ['${input:api-key}']}}}",
            json!({"command": "/project/x", "args": ["${MCP_API_KEY}"]}),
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
async fn what_stands_beside_an_entry_counts() {
    let world = World::default();
    let text = "{mcp: {'my-2': {command: ['x']}}, tools: {'*_delete': false, 'other*': false, 'my-?_put': false}}";
    import(&world, Client::Opencode, text, json!({}))
        .await
        .unwrap();
    assert_eq!(
        world.saved()["my-2"]["toolFilter"],
        json!({"exclude": ["*_delete", "delete", "put"]})
    );

    let world = World::default();
    let servers = "{mcpServers: {own: {command: 'node', args: ['tools/s.js']}, off: {command: 'npx', args: ['a/b']}}}";
    world.host.set_file("/project/.mcp.json", servers);
    world.host.set_file("/project/tools/s.js", "");
    world.host.set_file(
        "/project/.claude/settings.local.json",
        "{disabledMcpjsonServers: ['off']}",
    );
    world.host.set_file(
        "/home/user/.claude.json",
        "{mcpServers: {' own': {command: 'older'}}}",
    );
    let report = world
        .mcp()
        .import(Client::ClaudeCode, &Default::default())
        .await
        .unwrap();
    assert!(report.servers[0].notes[0].contains("more than once"));
    let own = json!({"command": "node", "args": ["tools/s.js"], "cwd": "/project"});
    assert_eq!(
        world.saved(),
        json!({"own": own, "off": {"command": "npx", "args": ["a/b"], "enabled": false}})
    );
}
