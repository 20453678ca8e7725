//! Writes under stress. Each leaves a whole file.

use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::support::{CONFIG, Home};

const ENTRY: &str = r#"{"command": "x"}"#;

#[test]
fn fifty_writers_at_once_all_land() {
    let home = Home::new();
    home.write(CONFIG, "// mine\n{}\n");
    let start = |n| {
        home.command(&["set", &format!("s{n}"), ENTRY])
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut writer in (0..50).map(start).collect::<Vec<_>>() {
        assert!(writer.wait().unwrap().success());
    }
    assert_eq!(home.servers().as_object().unwrap().len(), 50);
    assert!(home.read(CONFIG).starts_with("// mine\n"));
}

#[test]
fn a_killed_writer_leaves_a_whole_file_and_blocks_nobody() {
    let home = Home::with_servers(json!({"kept": {"command": "x"}}));
    for round in 0..120 {
        let mut writer = home
            .command(&["set", &format!("s{round}"), ENTRY])
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        thread::sleep(Duration::from_micros(round * 300));
        writer.kill().unwrap();
        writer.wait().unwrap();
        assert_eq!(home.servers()["kept"]["command"], "x");
    }
    home.run(&["unset", "kept"]).succeeds();
    for entry in fs::read_dir(home.path(".openclaw")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let is_expected = ["openclaw.json", "openclaw-mcp"].contains(&&*name)
            || name.starts_with("openclaw.json.bak");
        assert!(is_expected, "{name} was left behind");
    }
}

#[test]
fn a_damaged_or_read_only_file_stays_as_it_is() {
    let home = Home::new();
    home.write(CONFIG, "{\n  mcp: {");
    home.run(&["set", "s", ENTRY]).fails_with("openclaw.json:2");
    assert_eq!(home.read(CONFIG), "{\n  mcp: {");

    home.write(CONFIG, "{}");
    let mut permissions = fs::metadata(home.path(CONFIG)).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(home.path(CONFIG), permissions).unwrap();
    home.run(&["set", "s", ENTRY]).fails_with("read-only");
    assert_eq!(home.read(CONFIG), "{}");
}

#[cfg(unix)]
#[test]
fn a_write_that_finds_no_room_changes_nothing() {
    let home = Home::with_servers(json!({"kept": {"command": "x"}}));
    let before = home.read(CONFIG);
    let large = json!({"command": "x".repeat(20_000)}).to_string();
    let mut limited = home.program("sh");
    limited.args([
        "-c",
        r#"trap '' XFSZ; ulimit -f 8; exec "$@""#,
        "sh",
        env!("CARGO_BIN_EXE_openclaw-mcp"),
        "set",
        "s",
        &large,
    ]);
    home.finish(limited.output().unwrap())
        .fails_with("Free some disk space");
    assert_eq!(home.read(CONFIG), before);
    assert_eq!(fs::read_dir(home.path(".openclaw")).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_written_through_its_link() {
    let home = Home::new();
    home.write("dotfiles/claw.json", "{ /* mine */ }");
    home.write(".openclaw/.keep", "");
    std::os::unix::fs::symlink("../dotfiles/claw.json", home.path(CONFIG)).unwrap();
    home.run(&["set", "s", ENTRY]).succeeds();
    let text = home.read("dotfiles/claw.json");
    assert!(home.path(CONFIG).is_symlink());
    assert!(text.contains("/* mine */"));
    assert!(text.contains("\"s\""));
}

#[cfg(unix)]
#[test]
fn secrets_are_not_moved_to_a_dotenv_that_is_a_pipe() {
    use std::os::unix::fs::FileTypeExt;

    let entry = json!({"command": "x", "timeout": 2, "env": {"API_KEY": "s3cret"}});
    let home = Home::with_servers(json!({"s": entry}));
    let before = home.read(CONFIG);
    let dotenv = home.path(".openclaw/.env");
    assert!(
        home.program("mkfifo")
            .arg(&dotenv)
            .status()
            .unwrap()
            .success()
    );

    home.run(&["doctor", "--fix", "--move-secrets"])
        .fails_with("is not a regular file, so nothing");
    assert!(fs::metadata(&dotenv).unwrap().file_type().is_fifo());
    assert_eq!(home.read(CONFIG), before);
}
