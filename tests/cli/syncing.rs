//! `sync`, `export --write` and `import`, on real files.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{CONFIG, Home};

const CURSOR: &str = ".cursor/mcp.json";

fn names_in(home: &Home, file: &str) -> Vec<String> {
    let document: Value = json5::from_str(home.read(file).trim_start_matches('\u{feff}')).unwrap();
    let servers = document["mcpServers"].as_object().unwrap();
    servers.keys().cloned().collect()
}

#[test]
fn a_bare_sync_carries_changes_to_every_client_and_remove_undoes_it() {
    let home = Home::with_servers(json!({"gone": {"command": "a"}}));
    let own = "\u{feff}{\r\n  // why\r\n  \"mcpServers\": {\r\n    \"mine\": {},\r\n  },\r\n}\r\n";
    home.write(CURSOR, own);
    let first = home.run(&["sync", "cursor", "codex"]).succeeds();
    assert!(first.stdout.contains("did not write it: mine"), "{first}");
    home.run(&["sync", "--check"]).succeeds();

    home.run(&["unset", "gone"]).succeeds();
    home.run(&["set", "new", r#"{"command": "b"}"#]).succeeds();
    home.run(&["sync", "--check"]).fails_with("to remove: gone");
    let doctor = home.run(&["doctor"]);
    assert!(
        doctor
            .stdout
            .contains("does not match the registry: gone, new"),
        "{doctor}"
    );
    let dry_run = home.run(&["sync", "--dry-run"]).succeeds();
    assert!(dry_run.stdout.contains("+ [mcp_servers.new]"), "{dry_run}");
    assert_eq!(names_in(&home, CURSOR), ["mine", "gone"]);

    home.run(&["sync"]).succeeds();
    assert_eq!(names_in(&home, CURSOR), ["mine", "new"]);
    home.run(&["sync", "--remove"]).succeeds();
    assert_eq!(home.read(CURSOR), own);
    assert_eq!(home.read(".codex/config.toml"), "");
}

#[test]
fn parallel_writers_of_one_file_lose_nothing() {
    let names = ["a", "b", "c", "d"];
    let home = Home::with_servers(
        names
            .iter()
            .map(|name| (*name, json!({"command": "x"})))
            .collect(),
    );
    let run_at_once = |commands: [Vec<&str>; 4]| {
        let start = |args: Vec<&str>| home.command(&args).stdout(Stdio::null()).spawn().unwrap();
        for mut child in commands.map(start) {
            assert!(child.wait().unwrap().success());
        }
    };
    run_at_once(names.map(|name| vec!["export", "gemini", "--write", "--servers", name]));
    assert_eq!(names_in(&home, ".gemini/settings.json").len(), 4);

    run_at_once(names.map(|_| vec!["sync", "cursor"]));
    assert_eq!(names_in(&home, CURSOR), names);
    home.run(&["sync", "--remove"]).succeeds();
    assert!(names_in(&home, CURSOR).is_empty());
}

#[test]
fn a_stored_record_still_owns_its_entries() {
    let home = Home::with_servers(json!({}));
    home.run(&["sync", "cursor"]).succeeds();
    home.write(CURSOR, r#"{"mcpServers": {"old": {"command": "x"}}}"#);
    let mut record: Value =
        serde_json::from_str(include_str!("stored/sync-format-1.json")).unwrap();
    record["path"] = json!(home.path(CURSOR));
    record["choice"]["registry"] = json!(
        home.path(CONFIG)
            .components()
            .collect::<std::path::PathBuf>()
    );
    let path = home.path(".openclaw/openclaw-mcp/state.sqlite");
    let database = rusqlite::Connection::open(path).unwrap();
    let update = "UPDATE synced_files SET record = ?1";
    assert_eq!(database.execute(update, [record.to_string()]).unwrap(), 1);

    home.run(&["sync"]).succeeds();
    assert!(names_in(&home, CURSOR).is_empty());
}

#[test]
fn import_tells_the_client_from_the_file() {
    let home = Home::new();
    home.write(
        "servers.txt",
        "[mcp_servers.s]\ncommand = 'x'\ntool_timeout_sec = 90",
    );
    let run = home
        .run(&["import", "--file", "servers.txt", "--only", "s"])
        .succeeds();
    assert!(run.stderr.contains("config of codex"), "{run}");
    assert_eq!(home.servers()["s"]["requestTimeoutMs"], 90_000);
}

#[cfg(unix)]
#[test]
fn the_proxy_entry_names_the_link_that_outlives_an_upgrade() {
    let home = Home::with_servers(json!({"s": {"command": "x"}}));
    let link = home.path("openclaw-mcp");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_openclaw-mcp"), link).unwrap();
    let mut export = home.command(&["export", "cursor", "--via-proxy"]);
    let run = home.finish(export.env("PATH", home.path("")).output().unwrap());
    let entry = &run.succeeds().json()["mcpServers"]["openclaw-proxy"];
    assert_eq!(entry["command"], "[HOME]/openclaw-mcp");
}
