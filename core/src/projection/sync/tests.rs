//! Sync, against the in-memory fakes.

use std::collections::BTreeMap;
use std::path::Path;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{SyncOutcome, SyncedFile};
use crate::base::json::JsonObject;
use crate::ports::SyncStore;
use crate::projection::Client;
use crate::projection::client_file::ClientFile;
use crate::testing::{World, assert_fails, options, pass, seeded};

const CURSOR: &str = "/home/user/.cursor/mcp.json";

async fn sync(world: &World, settings: Value) -> SyncedFile {
    let mut report = world.mcp().sync(&options(settings)).await.unwrap();
    let file = report.files.remove(0);
    assert_eq!(file.problem, None);
    file
}

fn set_servers(world: &World, servers: Value) {
    world.config.replace(json!({"mcp": {"servers": servers}}));
}

async fn read(world: &World, client: Client, path: impl AsRef<Path>) -> ClientFile {
    let file = ClientFile::read(&*world.host, client, path.as_ref());
    file.await.unwrap()
}

async fn cursor_names(world: &World) -> Vec<String> {
    let entries = read(world, Client::Cursor, CURSOR).await.entries;
    entries.keys().cloned().collect()
}

async fn drift(world: &World) -> Vec<String> {
    let report = world.mcp().doctor(&Default::default()).await.unwrap();
    let messages = report.findings.into_iter().map(|finding| finding.message);
    messages
        .filter(|message| message.contains("does not match"))
        .collect()
}

#[tokio::test]
async fn a_changed_entry_is_kept_and_named_but_a_saved_one_is_still_ours() {
    let world = World::with_servers(json!({"edited": {"command": "a"}, "saved": {"command": "a"}}));
    sync(&world, json!({"clients": ["cursor"]})).await;
    let text = "{mcpServers: {
        edited: {command: 'mine'},
        saved: {env: {}, disabled: false, command: 'a'},
    }}";
    world.host.set_file(CURSOR, text);
    set_servers(&world, json!({"edited": {"command": "b"}}));

    let entries = sync(&world, json!({})).await.entries;
    assert_eq!(entries[0].outcome, SyncOutcome::KeptChanged);
    assert!(entries[0].conflicts);
    assert_eq!(entries[1].outcome, SyncOutcome::Removed);
    assert!(world.host.file(CURSOR).unwrap().contains("'mine'"));
}

#[tokio::test(start_paused = true)]
async fn a_stale_copy_is_mended_for_thirty_days() {
    let world = World::with_servers(json!({"gone": {"command": "a"}, "s": {"command": "a"}}));
    sync(&world, json!({"clients": ["cursor"]})).await;
    let stale = world.host.file(CURSOR).unwrap();
    set_servers(&world, json!({"s": {"command": "b"}}));
    sync(&world, json!({})).await;
    let fresh = world.host.file(CURSOR).unwrap();

    world.host.set_file(CURSOR, &stale);
    assert!(drift(&world).await[0].contains("gone, s"));
    sync(&world, json!({})).await;
    assert_eq!(world.host.file(CURSOR).unwrap(), fresh);
    assert!(drift(&world).await.is_empty());

    pass(31 * 24 * 3_600_000).await;
    world.host.set_file(CURSOR, &stale);
    let entries = sync(&world, json!({})).await.entries;
    assert_eq!(entries[0].outcome, SyncOutcome::KeptOwn);
}

#[tokio::test]
async fn the_choice_is_remembered_until_it_is_replaced_or_removed() {
    let member = json!({"command": "a", "openclawMcp": {"groups": ["work"]}});
    let world = World::with_servers(json!({"a": member, "b": {"command": "b"}}));
    let misspelt = options(json!({"clients": ["cursor"], "groups": ["wrok"]}));
    assert_fails(
        world.mcp().sync(&misspelt).await,
        "No server is in the group",
    );
    sync(&world, json!({"clients": ["cursor"], "groups": ["work"]})).await;
    let checked = sync(&world, json!({"clients": ["cursor"], "mode": "check"})).await;
    assert!(!checked.has_drift());
    assert_eq!(cursor_names(&world).await, ["a"]);

    // A group that has lost its last server does not mean all servers.
    set_servers(&world, json!({"b": {"command": "b"}}));
    assert!(sync(&world, json!({})).await.warnings[0].contains("any more"));
    assert!(cursor_names(&world).await.is_empty());

    let widened = sync(&world, json!({"clients": ["cursor"]})).await;
    assert!(widened.warnings[0].contains("From now on it gets all servers"));
    assert_eq!(cursor_names(&world).await, ["b"]);

    sync(&world, json!({"remove": true})).await;
    assert!(cursor_names(&world).await.is_empty());
    let report = world.mcp().sync(&Default::default()).await.unwrap();
    assert!(report.files.is_empty());
}

#[tokio::test]
async fn a_projects_file_gets_no_secret_and_no_path_of_this_machine() {
    let world = World::with_servers(json!({
        "plain": {"command": "npx", "args": ["--route=/api/v1", "https://bin/x"], "cwd": "/project"},
        "referring": {"command": "x", "args": ["${DATA}/bin"]},
        "secret": {"command": "x", "env": {"API_KEY": "s3cret"}},
        "command": {"command": "/opt/server"},
        "argument": {"command": "x", "args": ["--config=/bin/a.json"]},
        "variable": {"command": "x", "env": {"NOTES": "file:///home/user/notes"}},
    }));
    world.host.set_file("/project/README", "");
    world.host.set_file("/bin/a.json", "");
    world.host.set_variable("DATA", "/srv");
    world
        .host
        .set_variable("OPENCLAW_STATE_DIR", "/home/user/state");
    for (client, expected) in [
        (Client::Vscode, vec!["plain", "referring"]),
        (Client::Codex, vec!["plain"]),
    ] {
        let file = sync(&world, json!({"clients": [client], "project": "."})).await;
        let entries = read(&world, client, &file.path).await.entries;
        assert_eq!(Vec::from_iter(entries.keys()), expected);
        assert_eq!(entries["plain"].get("cwd"), None);
        assert_eq!(file.omissions.len(), 6 - expected.len());
    }

    let settings = json!({
        "clients": ["claude-code"],
        "file": ".mcp.json",
        "viaProxy": true,
        "proxyProgram": "/home/user/bin/openclaw-mcp",
    });
    let file = sync(&world, settings).await;
    assert!(file.warnings[0].contains("not on PATH"));
    let text = world.host.file("/project/.mcp.json").unwrap();
    assert!(
        text.contains(r#""openclaw-mcp""#) && !text.contains("/home"),
        "{text}"
    );
}

#[tokio::test]
async fn a_dry_run_masks_secrets_and_writes_nothing() {
    let entry = json!({"command": "x", "args": ["${MY_TOKEN}"], "env": {"PLAIN": "${SHORT}"}});
    let world = World::with_servers(json!({"s": entry}));
    world.host.set_variable("MY_TOKEN", "s3cret-a");
    world.host.set_variable("SHORT", "s3cret");
    let settings = json!({"clients": ["zed"], "reveal": true, "mode": "dryRun"});
    let file = sync(&world, settings).await;
    let diff = file.diff.unwrap();
    assert!(
        diff.starts_with("+ \"s\": {") && !diff.contains("s3cret"),
        "{diff}"
    );
    assert_eq!(world.host.file(file.path), None);
    assert!(world.sync.list().await.unwrap().is_empty());
}

#[tokio::test]
async fn doctor_finds_drift_in_a_wildcard_filter_without_the_server() {
    const URL: &str = "https://h/mcp";
    let with_filter = |pattern: &str| json!({"s": {"url": URL, "transport": "streamable-http", "toolFilter": {"include": [pattern]}}});
    let world = World::with_servers(with_filter("get_*"));
    world.servers.add(URL, &["get_a", "put"]);
    sync(&world, json!({"clients": ["codex"]})).await;

    // A doctor that connected would now find another list of tools.
    world.servers.add(URL, &["get_b"]);
    assert!(drift(&world).await.is_empty());
    set_servers(&world, with_filter("p*"));
    assert_eq!(drift(&world).await.len(), 1);
}

#[tokio::test]
async fn another_shell_changes_nothing() {
    let world = World::with_servers(json!({"s": {"command": "npx", "env": {"K": "${K}"}}}));
    world.host.set_file("/opt/node/npx", "#!");
    world.host.set_variable("PATH", "/opt/node:/bin");
    world.host.set_variable("K", "v");
    sync(&world, json!({"clients": ["cursor"], "viaProxy": true})).await;
    assert!(world.host.file(CURSOR).unwrap().contains("/opt/node:/bin"));

    world.host.set_variable("PATH", "/bin");
    world.host.set_variable("K", "");
    assert!(!sync(&world, json!({})).await.has_drift());
}

#[tokio::test]
async fn a_damaged_file_does_not_stop_the_others_and_is_not_remembered() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    world.host.set_file(CURSOR, "{\"mcpServers\": ");
    let both = options(json!({"clients": ["cursor", "zed"]}));
    let files = world.mcp().sync(&both).await.unwrap().files;
    assert!(
        files[0]
            .problem
            .as_ref()
            .unwrap()
            .contains("cannot be read")
    );
    assert_eq!(files[1].entries[0].outcome, SyncOutcome::Added);
    assert_eq!(sync(&world, json!({})).await.client, Client::Zed);
}

#[tokio::test]
async fn removing_many_entries_leaves_the_file_as_it_was() {
    let json = "{\r\n  // mine\r\n  \"mcpServers\": {\r\n    \"own\": {\"command\": \"x\"}\r\n  }\r\n}\r\n";
    let toml = "# mine\r\n[mcp_servers.own]\r\ncommand = 'x'\r\n\r\n# last\r\n[other]\r\n";
    let servers: JsonObject = (0..200)
        .map(|n| (format!("s{n}"), json!({"command": "x"})))
        .collect();
    for (client, text) in [(Client::Cursor, json), (Client::Codex, toml)] {
        let world = World::with_servers(servers.clone().into());
        world.host.set_file("/file", text);
        let file = sync(&world, json!({"clients": [client], "file": "/file"})).await;
        assert_eq!(file.entries.len(), 201);
        sync(&world, json!({"clients": [client], "remove": true})).await;
        assert_eq!(world.host.file("/file").unwrap(), text);
    }
}

#[tokio::test]
async fn a_comment_above_a_removed_table_stays() {
    let world = World::with_servers(json!({"a": {"command": "x"}, "b": {"command": "x"}}));
    let path = sync(&world, json!({"clients": ["codex"]})).await.path;
    let text = world.host.file(&path).unwrap();
    world
        .host
        .set_file(&path, &text.replace("[mcp", "# why\n[mcp"));
    set_servers(&world, json!({"b": {"command": "x"}}));
    sync(&world, json!({})).await;
    assert_eq!(world.host.file(&path).unwrap().matches("# why").count(), 2);
    sync(&world, json!({"remove": true})).await;
    assert_eq!(world.host.file(&path).unwrap().matches("# why").count(), 2);
}

#[derive(Clone, Debug)]
enum Step {
    Save(String, String),
    Unset(String),
    UserWrites(String),
    UserDeletes(String),
    Sync,
    Remove,
}

fn any_step() -> impl Strategy<Value = Step> {
    const NAME: &str = "[abc]|d\\.e";
    prop_oneof![
        3 => (NAME, "[xyz]").prop_map(|(name, command)| Step::Save(name, command)),
        1 => NAME.prop_map(Step::Unset),
        1 => NAME.prop_map(Step::UserWrites),
        1 => NAME.prop_map(Step::UserDeletes),
        3 => Just(Step::Sync),
        1 => Just(Step::Remove),
    ]
}

/// Each entry's command, by name.
fn commands(entries: &JsonObject) -> BTreeMap<String, String> {
    let command = |entry: &Value| {
        let command = entry["command"].get(0).unwrap_or(&entry["command"]);
        command.as_str().unwrap().to_owned()
    };
    entries
        .iter()
        .map(|(name, entry)| (name.clone(), command(entry)))
        .collect()
}

async fn follow(client: Client, steps: Vec<Step>) {
    let world = World::default();
    let start = match client {
        Client::Codex => "# mine\nmodel = 'm'\n",
        _ => "{\n  // mine\n  \"model\": \"m\",\n}\n",
    };
    world.host.set_file("/file", start);
    let mut registry = BTreeMap::new();
    let mut users = BTreeMap::new();
    for step in steps {
        let file = read(&world, client, "/file").await;
        let mut entries = file.entries.clone();
        match step {
            Step::Save(name, command) => drop(registry.insert(name, command)),
            Step::Unset(name) => drop(registry.remove(&name)),
            Step::UserWrites(name) => {
                entries.insert(name.clone(), json!({"command": "mine"}));
                users.insert(name, "mine".to_owned());
                file.save(&*world.host, entries).await.unwrap();
            }
            Step::UserDeletes(name) => {
                entries.shift_remove(&name);
                users.remove(&name);
                file.save(&*world.host, entries).await.unwrap();
            }
            Step::Sync | Step::Remove => {
                let servers = registry
                    .iter()
                    .map(|(name, command)| (name, json!({"command": command})));
                set_servers(&world, servers.collect());
                let remove = matches!(step, Step::Remove);
                let settings = json!({"clients": [client], "file": "/file", "remove": remove});
                sync(&world, settings.clone()).await;
                let mut expected = if remove {
                    BTreeMap::new()
                } else {
                    registry.clone()
                };
                expected.extend(users.clone());
                assert_eq!(
                    commands(&read(&world, client, "/file").await.entries),
                    expected
                );

                let text = world.host.file("/file").unwrap();
                assert!(text.contains(" mine\n") && text.contains("model"), "{text}");
                let backup = world.host.file("/file.bak");
                let records = world.sync.list().await.unwrap();
                sync(&world, settings).await;
                assert_eq!(world.host.file("/file").unwrap(), text);
                assert_eq!(world.host.file("/file.bak"), backup);
                assert_eq!(world.sync.list().await.unwrap(), records);
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_file_has_the_users_entries_and_the_registrys_and_a_second_run_writes_nothing(
        client in prop::sample::select(Client::targets()),
        steps in prop::collection::vec(any_step(), 0..16),
    ) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
        runtime.unwrap().block_on(follow(client, steps));
    }
}
