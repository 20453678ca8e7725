//! The user's folders, and files that another program has open.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::process::Stdio;

use serde_json::{Value, json};

use super::command_of_user;
use crate::support::{CONFIG, Home, fixture, until};

#[test]
fn the_registry_and_the_clients_are_found_in_the_users_folders() {
    let home = Home::new();
    let run = |args: &[&str]| {
        let output = command_of_user(&home, args).output();
        home.finish(output.unwrap()).succeeds()
    };
    run(&["set", "s", r#"{"command": "C:\\My Tools\\server.exe"}"#]);
    assert_eq!(home.servers()["s"]["command"], r"C:\My Tools\server.exe");

    run(&["sync", "claude-desktop"]);
    let text = home.read("AppData/Roaming/Claude/claude_desktop_config.json");
    let synced: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(
        synced["mcpServers"]["s"]["command"],
        r"C:\My Tools\server.exe"
    );
    run(&["sync", "--check"]);
}

#[test]
fn a_write_waits_for_a_program_that_has_the_file_open() {
    const SHARE_ONLY_READING: u32 = 1;
    let home = Home::with_servers(json!({}));
    let reader = File::options()
        .read(true)
        .share_mode(SHARE_ONLY_READING)
        .open(home.path(CONFIG))
        .unwrap();
    let mut command = home.command(&["set", "s", r#"{"command": "x"}"#]);
    let mut writer = command.stdout(Stdio::null()).spawn().unwrap();
    // The backup is the last step before the file is replaced.
    until(|| home.path(".openclaw/openclaw.json.bak").exists());
    assert!(writer.try_wait().unwrap().is_none());
    drop(reader);
    assert!(writer.wait().unwrap().success());
    assert_eq!(home.servers()["s"]["command"], "x");
}

#[test]
fn an_included_file_is_named_by_its_usual_path() {
    let home = Home::new();
    home.write(CONFIG, r#"{"mcp": {"$include": "part.json"}}"#);
    home.write(".openclaw/part.json", "{ not json");
    let run = home.run(&["list"]).fails_with("part.json:1");
    assert!(!run.stderr.contains(r"\\?\"), "{run}");
}

#[test]
fn a_server_with_a_sandbox_does_not_start() {
    let mut server = fixture(&[]);
    server["openclawMcp"] = json!({"guard": {"sandbox": {}}});
    Home::with_servers(json!({"s": server}))
        .run(&["call", "s", "echo", "text=x"])
        .fails_with("there is none for Windows");
}
