//! What limits a server in its client is imported with it, or else named.

use serde_json::{Value, json};

use crate::projection::Client;
use crate::testing::{World, options};

/// Imports these files, and returns the notes on each server.
async fn import(world: &World, client: Client, files: &[(&str, &str)], settings: Value) -> Value {
    for (path, text) in files {
        world.host.set_file(*path, text);
    }
    let report = world
        .mcp()
        .import(client, &options(settings))
        .await
        .unwrap();
    let servers = report.servers.into_iter();
    servers
        .map(|server| (server.name, server.notes.join(" ")))
        .collect()
}

#[track_caller]
fn assert_says(notes: &Value, text: &str) {
    assert!(notes.as_str().unwrap().contains(text), "{notes}");
}

#[tokio::test]
async fn claude_codes_rules_become_filters_and_a_missing_approval_is_named() {
    let world = World::default();
    let files = [
        (
            "/repo/.mcp.json",
            "{mcpServers: {'my.db': {command: 'x'}, my: {command: 'x'}}}",
        ),
        (
            "/repo/.claude/settings.json",
            "{permissions: {deny: ['mcp__my_db__drop', 'Bash(rm *)']}}",
        ),
        (
            "/home/user/.claude/settings.json",
            "{permissions: {deny: ['mcp__my']}}",
        ),
        (
            "/home/user/.claude.json",
            "{projects: {'/repo': {enabledMcpjsonServers: ['my']}}}",
        ),
    ];
    let notes = import(
        &world,
        Client::ClaudeCode,
        &files,
        json!({"file": "/repo/.mcp.json"}),
    )
    .await;
    assert_eq!(
        world.saved()["my.db"]["toolFilter"],
        json!({"exclude": ["drop"]})
    );
    assert_eq!(world.saved()["my"]["toolFilter"], json!({"exclude": ["*"]}));
    assert_says(&notes["my.db"], "not been approved");
    assert_eq!(notes["my"], "");
}

#[tokio::test]
async fn a_projects_server_starts_in_it_from_wherever_it_is_imported() {
    let text = "{mcpServers: {
        flag: {command: 'x', args: ['--config=a.json']},
        line: {command: 'sh', args: ['-c', 'node ./build/new.js']},
        variable: {command: 'x', env: {SETTINGS: 'a.json'}},
        script: {command: 'npm', args: ['run', 'serve']},
    }}";
    for (client, file) in [
        (Client::ClaudeCode, "/repo/.mcp.json"),
        (Client::Gemini, "/repo/.gemini/settings.json"),
        (Client::Cursor, "/repo/.cursor/mcp.json"),
    ] {
        let world = World::default();
        import(
            &world,
            client,
            &[(file, text), ("/repo/a.json", "")],
            json!({"file": file}),
        )
        .await;
        for name in ["flag", "line", "variable", "script"] {
            assert_eq!(world.saved()[name]["cwd"], "/repo", "{client} {name}");
        }
    }
}

#[tokio::test]
async fn the_workspace_folder_has_a_value_only_in_a_projects_file() {
    let world = World::default();
    let text = "{mcpServers: {NAME: {command: 'x', args: ['${workspaceFolder}']}}}";
    let files = [
        (
            "/home/user/.cursor/mcp.json",
            &*text.replace("NAME", "user"),
        ),
        (
            "/project/.cursor/mcp.json",
            &*text.replace("NAME", "project"),
        ),
    ];
    let notes = import(&world, Client::Cursor, &files, json!({})).await;
    assert_says(&notes["user"], "whichever project is open");
    assert_eq!(
        world.saved(),
        json!({"project": {"command": "x", "args": ["/project"]}})
    );
}

#[tokio::test]
async fn codex_is_read_as_it_merges_its_files() {
    let world = World::default();
    let own = "[mcp_servers.s]
        command = 'x'
        env = {A = '1'}
        env_vars = ['UNSET']
        default_tools_approval_mode = 'writes'";
    let files = [
        ("/home/user/.codex/config.toml", own),
        ("/project/.codex/config.toml", "mcp_servers.s.env.B = '2'"),
    ];
    let notes = import(&world, Client::Codex, &files, json!({})).await;
    let codex = json!({"defaultToolsApprovalMode": "prompt"});
    assert_eq!(
        world.saved()["s"],
        json!({"command": "x", "env": {"A": "1", "B": "2"}, "codex": codex})
    );
    assert_says(&notes["s"], "UNSET is not set");
    assert_says(&notes["s"], "\"writes\"");
}

#[tokio::test]
async fn each_clients_timeout_and_older_forms_keep_their_meaning() {
    let world = World::default();
    let zed = "{context_server_timeout: 90, context_servers: {
        old: {source: 'custom', command: {path: 'x', args: ['-v']}},
        extension: {settings: {}},
    }}";
    let notes = import(&world, Client::Zed, &[("/f", zed)], json!({"file": "/f"})).await;
    assert_says(&notes["extension"], "extension");
    let cline = "{mcpServers: {
        bare: {url: 'https://h/mcp', timeout: 30},
        nested: {transport: {type: 'streamableHttp', url: 'https://h/mcp'}},
    }}";
    import(
        &world,
        Client::Cline,
        &[("/f", cline)],
        json!({"file": "/f"}),
    )
    .await;
    let gemini = "{mcpServers: {usual: {command: 'x'}}}";
    let notes = import(
        &world,
        Client::Gemini,
        &[("/f", gemini)],
        json!({"file": "/f"}),
    )
    .await;
    assert_says(&notes["usual"], "10 minutes");
    let expected = json!({
        "old": {"command": "x", "args": ["-v"], "requestTimeoutMs": 90_000},
        "bare": {"url": "https://h/mcp", "transport": "sse", "requestTimeoutMs": 30_000},
        "nested": {"url": "https://h/mcp", "transport": "streamable-http"},
        "usual": {"command": "x"},
    });
    assert_eq!(world.saved(), expected);
}

#[tokio::test]
async fn overwriting_keeps_our_own_settings_and_names_the_others() {
    let own = json!({"guard": {"ask": ["*"]}, "groups": ["work"]});
    let saved = json!({"command": "old", "toolFilter": {"exclude": ["erase"]}, "openclawMcp": own});
    let world = World::with_servers(json!({"s": saved}));
    let files = [(
        "/f",
        "{mcpServers: {s: {command: 'new', openclawMcp: {groups: ['x']}}}}",
    )];
    let notes = import(
        &world,
        Client::Cursor,
        &files,
        json!({"file": "/f", "overwrite": true}),
    )
    .await;
    assert_eq!(
        world.saved()["s"],
        json!({"command": "new", "openclawMcp": own})
    );
    assert_says(&notes["s"], "replaced or removed: command, toolFilter.");
}
