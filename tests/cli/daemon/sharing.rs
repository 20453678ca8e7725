//! Who shares a process, and who does not.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::{home_with_server, identify_with, pid_from_proxy, pid_from_shell, run_daemon, status};
use crate::support::http::{Answer, HttpServer};
use crate::support::{CONFIG, Home, Peer, fixture};

#[test]
fn clients_and_calls_reach_one_process_unless_they_opt_out() {
    let home = home_with_server();
    let _daemon = run_daemon(home.command(&[]));
    assert_eq!(status(&home)["servers"][0]["state"], "stopped");

    let pid = pid_from_shell(&home);
    let mut first = Peer::initialized(home.command(&["proxy"]));
    let mut second = Peer::initialized(home.command(&["proxy"]));
    assert_eq!(pid_from_proxy(&mut first), pid);
    assert_eq!(pid_from_proxy(&mut second), pid);
    home.run(&["inspect", "s"]).succeeds();
    assert_eq!(pid_from_shell(&home), pid);

    let alone = identify_with(&home, |command| command.arg("--no-daemon"));
    assert_ne!(alone["pid"], pid);
    let mut own = Peer::initialized(home.command(&["proxy", "--no-daemon"]));
    assert_ne!(pid_from_proxy(&mut own), pid);

    crate::support::until(|| status(&home)["servers"][0]["clients"] == 2);
    let server = &status(&home)["servers"][0];
    assert_eq!(server["state"], "running");
    assert_eq!(server["pids"], json!([pid]));
    assert!(server["memoryBytes"].as_u64().unwrap() > 0);
}

#[test]
fn a_server_gets_its_callers_variables_and_not_the_daemons() {
    let mut server = fixture(&["identify"]);
    server["env"] = json!({"WHO": "${ACCOUNT}"});
    let home = Home::with_servers(json!({"s": server}));
    let mut command = home.command(&[]);
    command.env("ACCOUNT", "daemon");
    let _daemon = run_daemon(command);
    let call_as = |account: &str, name: &str, value: &str| {
        identify_with(&home, |call| call.env("ACCOUNT", account).env(name, value))
    };

    let work = call_as("work", "PATH", "/of/the/caller");
    assert_eq!(work["who"], "work");
    assert_eq!(work["path"], "/of/the/caller");
    assert_eq!(call_as("home", "PATH", "/of/the/caller")["who"], "home");
    assert_eq!(call_as("work", "PATH", "/another")["pid"], work["pid"]);
    let behind_proxy = call_as("work", "HTTPS_PROXY", "http://127.0.0.1:9");
    assert_ne!(behind_proxy["pid"], work["pid"]);
}

#[test]
fn the_setting_decides_whether_directories_share() {
    let home = home_with_server();
    let _daemon = run_daemon(home.command(&[]));
    fs::create_dir(home.path("project")).unwrap();
    let in_project = || identify_with(&home, |call| call.current_dir(home.path("project")));
    assert!(
        in_project()["directory"]
            .as_str()
            .unwrap()
            .ends_with("project")
    );
    assert_ne!(in_project()["pid"], pid_from_shell(&home));

    home.run(&["configure", "s", "--share", "always"])
        .succeeds();
    assert_eq!(
        home.servers()["s"]["openclawMcp"],
        json!({"share": "always"})
    );
    assert_eq!(in_project()["pid"], pid_from_shell(&home));

    home.run(&["configure", "s", "--share", "never"]).succeeds();
    assert_ne!(pid_from_shell(&home), pid_from_shell(&home));

    home.run(&["configure", "s", "--share", "auto"]).succeeds();
    assert_eq!(home.servers()["s"], fixture(&["identify"]));
}

#[test]
fn a_question_and_a_large_result_reach_the_client_that_called() {
    let home = home_with_server();
    let _daemon = run_daemon(home.command(&[]));
    pid_from_shell(&home);
    let mut client = Peer::start(home.command(&["proxy"]));
    let handshake = json!({"protocolVersion": "2025-11-25", "capabilities": {"elicitation": {}}});
    client.request("initialize", handshake);

    let large = client.call("s__echo", json!({"text": "ab", "times": 1 << 20}));
    assert_eq!(large.len(), 2 << 20);

    let params = json!({"name": "s__ask"});
    client.send(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}));
    let question: serde_json::Value = serde_json::from_str(&client.line()).unwrap();
    assert_eq!(question["params"]["message"], "Sure?");
    client.send(json!({"jsonrpc": "2.0", "id": question["id"], "result": {"action": "accept"}}));
    assert!(client.line().contains("accept"));
}

#[test]
fn a_failed_start_is_explained_without_the_callers_secret() {
    let mut server = fixture(&["dying"]);
    server["env"] = json!({"API_KEY": "${API_KEY}"});
    let home = Home::with_servers(json!({"s": server}));
    let daemon = run_daemon(home.command(&[]));
    let mut call = home.command(&["call", "s", "echo"]);
    let output = call.env("API_KEY", "plain-words-here").output().unwrap();
    let failure = home.finish(output).fails_with("cannot log in");
    assert_eq!(failure.stderr.matches("It last printed").count(), 1);

    let server = &status(&home)["servers"][0];
    assert_eq!(server["state"], "failed");
    assert!(
        server["lastError"]
            .as_str()
            .unwrap()
            .contains("cannot log in")
    );
    let table = home.run(&["daemon", "status"]).succeeds();
    home.run(&["daemon", "stop"]).succeeds();
    let printed = format!("{failure}{server}{table}{}", daemon.finish());
    assert!(!printed.contains("plain-words-here"), "{printed}");
}

#[test]
fn calls_to_a_url_share_one_session_from_any_directory() {
    let handshakes = Arc::new(AtomicUsize::new(0));
    let counter = handshakes.clone();
    let server = HttpServer::start(None, move |seen| {
        assert_eq!(seen.headers["x-key"], "of-the-caller");
        if seen.method == "initialize" {
            counter.fetch_add(1, Ordering::Relaxed);
        }
        Answer::Usual
    });
    let headers = json!({"X-Key": "${KEY}"});
    let entry = json!({"url": server.url, "transport": "streamable-http", "headers": headers});
    let home = Home::with_servers(json!({"s": entry}));
    let _daemon = run_daemon(home.command(&[]));
    for directory in ["", ".openclaw"] {
        let mut call = home.command(&["call", "s", "echo", "text=hi"]);
        call.env("KEY", "of-the-caller")
            .current_dir(home.path(directory));
        assert_eq!(
            home.finish(call.output().unwrap()).succeeds().stdout,
            "hi\n"
        );
    }
    assert_eq!(handshakes.load(Ordering::Relaxed), 1);
}

#[cfg(unix)]
#[test]
fn a_project_does_not_get_the_process_of_one_that_had_its_path() {
    let home = home_with_server();
    let _daemon = run_daemon(home.command(&[]));
    let project = home.path("project");
    let in_project = || identify_with(&home, |call| call.current_dir(&project));
    fs::create_dir(&project).unwrap();
    in_project();
    fs::rename(&project, home.path("archive")).unwrap();
    fs::create_dir(&project).unwrap();
    assert_eq!(in_project()["directory"], "[HOME]/project");
}

#[test]
fn a_circle_of_two_registries_does_not_lead_back_to_the_daemon() {
    let home = Home::new();
    let proxy_of = |config: &str| {
        let variables = json!({"OPENCLAW_CONFIG_PATH": home.path(config)});
        let arguments = ["proxy", "--wait=60"];
        json!({"command": env!("CARGO_BIN_EXE_openclaw-mcp"), "args": arguments, "env": variables})
    };
    let config_with = |servers| json!({"mcp": {"servers": servers}}).to_string();
    let own = json!({"s": fixture(&[]), "other": proxy_of("other.json")});
    home.write(CONFIG, config_with(own));
    home.write("other.json", config_with(json!({"own": proxy_of(CONFIG)})));
    let _daemon = run_daemon(home.command(&[]));

    let echo = home.run(&["call", "other", "own__s__echo", "text=hi"]);
    assert_eq!(echo.succeeds().stdout, "hi\n");
    crate::support::until(|| status(&home)["servers"][0]["clients"] == 0);
    let servers = status(&home)["servers"].take();
    assert_eq!(servers[1]["state"], "stopped", "{servers}");
}

#[test]
fn a_proxy_leaves_itself_out_though_another_caller_has_started_it() {
    let home = Home::with_servers(json!({
        "s": fixture(&[]),
        "itself": {"command": env!("CARGO_BIN_EXE_openclaw-mcp"), "args": ["proxy"]},
    }));
    let _daemon = run_daemon(home.command(&[]));
    // The first would store a list, and the second leaves a process in the daemon.
    home.run(&["probe", "itself"]).succeeds();
    home.run(&["call", "itself", "s__echo", "text=a"])
        .succeeds();

    let mut proxy = Peer::initialized(home.command(&["proxy", "--wait", "30"]));
    let listed = proxy.request("tools/list", json!({})).to_string();
    assert!(listed.contains("\"s__echo"), "{listed}");
    assert!(!listed.contains("itself__"), "{listed}");
    assert!(proxy.finish().contains("leads back to the proxy itself"));
}
