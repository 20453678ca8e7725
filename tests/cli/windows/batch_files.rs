//! Launchers such as `npx.cmd`, which `cmd.exe` runs.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::{CONFIG, Home, Peer, example, until};

/// Writes a launcher that passes its arguments on, as those of npm do.
fn write_launcher(home: &Home, name: &str) {
    let program = example("fixture-server");
    let script = format!("@echo off\r\n\"{}\" %*\r\n", program.display());
    home.write(&format!("Program Files (x86)/{name}.cmd"), script);
    // npm puts a script for Unix beside each launcher.
    home.write(&format!("Program Files (x86)/{name}"), "#!/bin/sh\n");
}

/// The server `s` names the launcher without its folder and its extension.
fn home_with_launcher(args: &[&str]) -> Home {
    let home = Home::new();
    write_launcher(&home, "launcher");
    let variables = json!({"Path": home.path("Program Files (x86)"), "WHO": "expanded"});
    let server = json!({"command": "launcher", "args": args, "env": variables});
    home.write(
        CONFIG,
        json!({"mcp": {"servers": {"s": server}}}).to_string(),
    );
    home
}

#[track_caller]
fn assert_arrive_unchanged(arguments: &[&str]) {
    let arguments = [&["identify"], arguments].concat();
    let home = home_with_launcher(&arguments);
    let identity: Value = home.run(&["call", "s", "environment"]).succeeds().json();
    assert_eq!(identity["arguments"], json!(arguments));
    assert!(!home.path("made").exists());
}

/// A shell sets `PATHEXT`, and most MCP clients do not.
#[test]
fn a_launcher_is_found_with_and_without_the_list_of_extensions() {
    let home = home_with_launcher(&[]);
    for command in ["probe", "doctor"] {
        home.run(&[command]).succeeds();
        let output = home
            .command(&[command])
            .env("PATHEXT", ".EXE;.CMD")
            .output();
        home.finish(output.unwrap()).succeeds();
    }
}

#[test]
fn spaces_backslashes_and_other_scripts_arrive_unchanged() {
    assert_arrive_unchanged(&[
        "two words",
        "",
        r"C:\My Files\",
        "@scope/name@1",
        "a=b,c;d",
        "é日本",
    ]);
}

#[test]
fn the_operators_of_the_shell_arrive_as_text() {
    assert_arrive_unchanged(&["http://h/?a=1&b=2", "a|b", ">made", "(x)", "^1.2", "!WHO!"]);
}

#[test]
fn quotation_marks_arrive_as_text() {
    assert_arrive_unchanged(&[r#"{"a": "b c"}"#, r#"" & echo x > made & ""#]);
}

#[test]
fn percent_signs_arrive_as_text() {
    assert_arrive_unchanged(&["%WHO%", "100%", "a%20b"]);
}

#[test]
fn a_line_break_is_refused_since_the_shell_would_cut_it_off() {
    home_with_launcher(&["identify", "one\ntwo"])
        .run(&["probe"])
        .fails_with("cannot be started");
}

#[test]
fn all_that_a_launcher_started_ends_even_if_we_are_killed() {
    let home = home_with_launcher(&["stubborn", "silent"]);
    let is_running = |name| File::open(home.path(name)).unwrap().try_lock().is_err();
    let probe = Peer::start(home.command(&["probe"]));
    until(|| home.path("grandchild").exists());
    assert!(is_running("grandchild"));
    drop(probe);
    until(|| !is_running("silent") && !is_running("grandchild"));
}

#[test]
fn launch_finds_a_client_that_is_a_batch_file_and_passes_its_exit_code_on() {
    let home = Home::with_servers(json!({"s": {"command": "the-server"}}));
    home.write("bin/claude.cmd", "@echo off\r\ntype %2\r\nexit /b 7\r\n");
    let mut command = home.command(&["launch", "claude-code"]);
    command.env("PATH", home.path("bin"));
    command.env("PATHEXT", ".EXE;.CMD");
    command.env("TEMP", home.path(""));
    let run = home.finish(command.output().unwrap());
    assert_eq!(run.code, Some(7), "{run}");
    assert_eq!(run.json()["mcpServers"]["s"]["command"], "the-server");
}
