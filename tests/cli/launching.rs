//! `launch`, with shell scripts for clients.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::json;

use crate::support::{Home, Peer};

fn launch(home: &Home, client: &str, program: &str, script: &str) -> Command {
    home.write(&format!("bin/{program}"), "#!/bin/sh\n. ./script\n");
    home.write("script", script);
    fs::set_permissions(
        home.path("bin").join(program),
        PermissionsExt::from_mode(0o700),
    )
    .unwrap();
    let mut command = home.command(&["launch", client, "--", "two words"]);
    command.env(
        "PATH",
        format!("{}:/usr/bin:/bin", home.path("bin").display()),
    );
    command
}

fn home() -> Home {
    Home::with_servers(json!({"s": {"command": "x", "env": {"API_KEY": "s3cret"}}}))
}

#[test]
fn the_client_gets_a_private_file_and_its_signals_and_exit_code_pass() {
    let home = home();
    let script = r#"
        trap 'exit 7' TERM
        ls -l "$2"
        grep s3cret "$2"
        echo "$2"
        echo "$4"
        for _ in $(seq 300); do sleep 0.1; done
    "#;
    let mut client = Peer::start(launch(&home, "claude-code", "claude", script));
    assert!(client.line().starts_with("-rw-------"));
    assert!(client.line().contains("s3cret"));
    let file = client.line();
    assert_eq!(client.line(), "two words");

    client.signal("TERM");
    assert_eq!(client.child.wait().unwrap().code(), Some(7));
    assert!(!fs::exists(file).unwrap());
}

#[test]
fn gemini_keeps_its_settings_its_login_and_what_it_adds() {
    let home = home();
    let settings = r#"{"theme": "mine"} // why"#;
    home.write(".gemini/settings.json", settings);
    home.write(".gemini/login", "logged in\n");
    let script = r#"
        cd "$GEMINI_CLI_HOME/.gemini"
        cat login
        grep -c -e mine -e s3cret settings.json
        echo new > history
        cp settings.json settings.json.bak
    "#;
    let output = launch(&home, "gemini", "gemini", script).output().unwrap();
    assert_eq!(home.finish(output).succeeds().stdout, "logged in\n2\n");
    assert_eq!(home.read(".gemini/settings.json"), settings);
    assert_eq!(home.read(".gemini/history"), "new\n");

    // Neither the temporary home nor the copy of its settings, which holds the secret, is left.
    let entries_in = |directory| fs::read_dir(home.path(directory)).unwrap().count();
    assert_eq!(entries_in(".gemini"), 3);
    assert_eq!(entries_in(""), 4);
}
