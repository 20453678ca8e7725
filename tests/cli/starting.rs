//! What a server's process inherits, and what a failed start says.

use serde_json::json;

use crate::support::{Home, fixture};

/// The server prints the text and ends.
fn home_with_server_that_prints(text: &str) -> Home {
    Home::with_servers(json!({"s": fixture(&["dying", text])}))
}

#[test]
fn a_server_inherits_the_proxy_and_certificates_from_the_environment_and_the_state_directory() {
    let home = Home::with_servers(json!({"s": fixture(&[])}));
    home.write(
        ".openclaw/.env",
        "\u{feff}NODE_EXTRA_CA_CERTS=~/ca.pem\r\nSTORED_TOKEN=x\r\n",
    );
    home.write(".env", "SSL_CERT_FILE=project.pem");
    let mut command = home.command(&["call", "s", "environment"]);
    command
        .env("https_proxy", "http://127.0.0.1:9")
        .env("MY_TOKEN", "x");
    let names = home.finish(command.output().unwrap()).succeeds().stdout;
    // Windows ignores the case of a name.
    let proxy = if cfg!(windows) {
        "HTTPS_PROXY"
    } else {
        "https_proxy"
    };
    for inherited in [proxy, "NODE_EXTRA_CA_CERTS"] {
        assert!(names.contains(inherited), "{names}");
    }
    for withheld in ["MY_TOKEN", "STORED_TOKEN", "SSL_CERT_FILE"] {
        assert!(!names.contains(withheld), "{names}");
    }
}

#[test]
fn the_password_of_a_proxy_is_not_shown_when_the_server_prints_it() {
    let home = home_with_server_that_prints("the password is hunter2hunter2");
    let mut command = home.command(&["probe"]);
    command.env("HTTPS_PROXY", "user:hunter2hunter2@127.0.0.1:9");
    let run = home
        .finish(command.output().unwrap())
        .fails_with("the password is ***");
    assert!(!run.to_string().contains("hunter2"), "{run}");
}

#[test]
fn a_failed_start_names_its_likely_cause() {
    for (printed, way_out) in [
        (
            "npm error code SELF_SIGNED_CERT_IN_CHAIN",
            "Name that authority's PEM file",
        ),
        (
            "invalid peer certificate: UnknownIssuer",
            "Name that authority's PEM file",
        ),
        ("npm error code ENOTFOUND", "check HTTPS_PROXY"),
        ("Cannot connect to the Docker daemon", "Start Docker"),
        ("~/server.js", "write ${HOME}"),
    ] {
        home_with_server_that_prints(printed)
            .run(&["call", "s", "echo"])
            .fails_with(way_out);
    }
}

#[test]
fn a_missing_runtime_says_what_to_install() {
    for (command, way_out) in [
        ("npx", "comes with Node.js"),
        ("uvx", "comes with uv"),
        ("docker", "comes with Docker"),
        ("~/bin/server", "write ${HOME}"),
    ] {
        let home =
            Home::with_servers(json!({"s": {"command": command, "env": {"PATH": "/nowhere"}}}));
        home.run(&["probe"]).fails_with(way_out);
        home.run(&["doctor"]).fails_with(way_out);
    }
}

#[cfg(unix)]
#[test]
fn a_launcher_whose_runtime_is_missing_says_what_to_install() {
    let server = json!({"command": "/usr/bin/env", "args": ["node"], "env": {"PATH": "/nowhere"}});
    Home::with_servers(json!({"s": server}))
        .run(&["probe"])
        .fails_with("node comes with Node.js");
}

#[test]
fn a_failed_start_names_the_variables_that_were_dropped() {
    let mut server = fixture(&["dying"]);
    server["env"] = json!({"PYTHONPATH": "lib"});
    let home = Home::with_servers(json!({"s": server}));
    home.run(&["call", "s", "echo"])
        .fails_with("drops PYTHONPATH")
        .fails_with("wrapper script");
}

#[cfg(unix)]
#[test]
fn a_dotenv_that_is_a_pipe_is_named_and_not_waited_for() {
    let home = Home::with_servers(json!({"s": {"command": "x", "env": {"K": "${KEY}"}}}));
    let made = home.program("mkfifo").arg(".openclaw/.env").status();
    assert!(made.unwrap().success());
    home.run(&["call", "s", "echo"])
        .fails_with(".env is passed over, because it is a pipe");
    home.run(&["doctor"])
        .fails_with(".env is passed over, because it is a pipe");
}
