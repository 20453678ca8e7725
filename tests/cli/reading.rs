//! `list`, `show` and `status`.

use serde_json::json;

use crate::support::{CONFIG, Home};

#[test]
fn show_masks_literal_secrets_unless_told_otherwise() {
    let home = Home::with_servers(
        json!({"s": {"command": "x", "env": {"API_KEY": "s3cret", "TOKEN": "${T}"}}}),
    );
    let shown = |args| home.run(args).succeeds().json()["env"].take();
    assert_eq!(
        shown(&["mcp", "show", "s", "--json"]),
        json!({"API_KEY": "__OPENCLAW_REDACTED__", "TOKEN": "${T}"})
    );
    assert_eq!(
        shown(&["show", "s", "--json", "--reveal"]),
        home.servers()["s"]["env"]
    );
}

#[test]
fn a_damaged_file_is_reported_with_its_position() {
    let home = Home::new();
    home.write(CONFIG, "{\n  mcp: {\n    servers: { a: 1 b: 2 }\n");
    home.run(&["show"])
        .fails_with("openclaw.json:3: expected comma");
}

#[test]
fn a_file_as_windows_saves_it_reads_like_a_clean_one() {
    let home = Home::new();
    let text = "\u{feff}// mine\r\n{mcp: {servers: {é: {command: 'x',},},},}\r\n";
    let utf8 = text.as_bytes().to_vec();
    let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [utf8, utf16] {
        home.write(CONFIG, bytes);
        assert_eq!(
            home.run(&["list", "--json"]).succeeds().json(),
            json!({"é": {"command": "x"}})
        );
    }
    home.write(CONFIG, b"{mcp: {servers: {'\xe9': {}}}}");
    home.run(&["list"]).fails_with("is not UTF-8");
}

#[test]
fn tables_align_and_names_stay_text() {
    let docs = json!({
        "url": "https://docs.example/mcp?key=s3cret",
        "auth": "oauth",
        "toolFilter": {"include": ["search"]},
    });
    let home = Home::with_servers(
        json!({"\u{1b}[2J": {"command": "srv", "enabled": false}, "日本語": docs}),
    );
    let runs = [&["status", "--verbose"][..], &["doctor"], &["show", "日本"]]
        .map(|args| home.run(args).to_string());
    let printed = runs.join("\n").replace("\\.openclaw\\", "/.openclaw/");
    insta::assert_snapshot!(printed);
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    let home = Home::with_servers(
        (0..2000)
            .map(|n| (format!("s{n}"), json!({"command": "x"})))
            .collect(),
    );
    let status = home.run(&["status", "--json"]).succeeds().json();
    assert_eq!(status["servers"].as_array().unwrap().len(), 2000);

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = home.command(&["status", "--json"]);
    let output = command.stdout(writer).output().unwrap();
    assert_eq!(home.finish(output).succeeds().stderr, "");
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_finds_no_room_is_a_failure() {
    let home = Home::new();
    let full_disk = std::fs::File::create("/dev/full").unwrap();
    let mut command = home.command(&["list", "--json"]);
    let output = command.stdout(full_disk).output().unwrap();
    home.finish(output).fails_with("Cannot write stdout");
}
