//! Servers that are child processes, and misbehave.

use std::fs::File;

use openclaw_mcp_core::testing::contract::{self, ServerAddress};
use serde_json::json;

use crate::support::{Home, Peer, example, fixture, until};

fn home_with(args: &[&str]) -> Home {
    Home::with_servers(json!({"s": fixture(args)}))
}

fn tool_count(args: &[&str]) -> u64 {
    let report = home_with(args).run(&["probe", "--json"]).succeeds().json();
    report["servers"]["s"]["tools"].as_u64().unwrap()
}

#[tokio::test]
async fn stdio_honours_the_transport_contract() {
    let home = Home::new();
    let options = openclaw_mcp_adapters::Options::default();
    let options = options.state_dir(home.path("state").to_string_lossy());
    let ports = openclaw_mcp_adapters::ports(options).unwrap();
    let program = example("fixture-server");
    let working = ServerAddress::Command(program.to_str().unwrap());
    let missing = ServerAddress::Command("no-such-program");
    contract::mcp_transport(&*ports.transport.unwrap(), working, missing).await;
}

#[test]
fn noise_on_both_streams_is_passed_over() {
    assert_eq!(tool_count(&["noisy"]), 5);
}

#[test]
fn pages_are_followed_until_they_end_or_a_cursor_repeats() {
    assert_eq!(tool_count(&["tools", "16384"]), 16_384);
    assert_eq!(tool_count(&["same-cursor"]), 2);
}

#[test]
fn every_older_protocol_version_works() {
    for version in ["2024-11-05", "2025-03-26", "2025-06-18"] {
        assert_eq!(tool_count(&["version", version]), 5);
    }
}

#[test]
fn a_failure_says_why() {
    for (args, reason) in [
        (&["dying"][..], "3. It last printed:\n    | cannot log in"),
        (&["endless-line"], "limit of 16 MiB"),
        (&["endless-cursor"], "limit of 1024 pages"),
        (&["tools", "40000"], "limit of 32768 tools"),
        (&["version", "1999"], "\"1999\", which is unknown"),
    ] {
        home_with(args).run(&["probe"]).fails_with(reason);
    }
    Home::new()
        .run(&["add", "s", "--command", "python3 server.py"])
        .fails_with("put the rest in args");
}

#[test]
fn a_number_that_json_lacks_becomes_null() {
    let reply = r#"{"jsonrpc":"2.0","id":ID,"result":{"content":[],"n":[NaN,-Infinity,"NaN"]}}"#;
    let run = home_with(&["raw-reply", reply]).run(&["call", "s", "image", "--json"]);
    assert_eq!(run.succeeds().json()["n"], json!([null, null, "NaN"]));
}

#[test]
fn an_undecodable_reply_ends_its_call_with_the_reason() {
    for (reply, reason) in [
        (r#"{"jsonrpc":"2.0","id":ID,"result":{"#, "not valid JSON"),
        (r#"{"result":{"content":["#, "not valid JSON"),
        (r#"{"jsonrpc":"2.0","id":ID}"#, "not an MCP message"),
        (r#"{"id":ID,"error":"out of paper"}"#, "out of paper"),
        (r#"{"jsonrpc":"2.0","error":"too long"}"#, "too long"),
    ] {
        home_with(&["raw-reply", reply])
            .run(&["call", "s", "image"])
            .fails_with(reason);
    }
}

#[test]
fn a_server_gets_a_thin_environment_that_can_be_seen() {
    let mut server = fixture(&[]);
    server["env"] = json!({"GIVEN": 1, "NODE_OPTIONS": "x"});
    let home = Home::with_servers(json!({"s": server}));
    let run = |args: &[&str]| {
        let output = home.command(args).env("UNRELATED", "x").output();
        home.finish(output.unwrap()).succeeds()
    };
    for args in [&["call", "s", "environment"][..], &["inspect", "s"]] {
        let names = run(args).stdout;
        assert!(names.contains("GIVEN"), "{names}");
        assert!(!names.contains("NODE_OPTIONS"), "{names}");
        assert!(!names.contains("UNRELATED"), "{names}");
    }
    assert!(run(&["probe"]).stderr.contains("drops NODE_OPTIONS"));
}

/// Each process of a stubborn server keeps the file of its name locked.
fn is_running(home: &Home, process: &str) -> bool {
    let lock = File::open(home.path(process)).unwrap();
    lock.try_lock().is_err()
}

fn assert_all_end(home: &Home, child: &str) {
    until(|| !is_running(home, child) && !is_running(home, "grandchild"));
}

#[test]
fn a_stubborn_server_and_its_child_end_after_a_success() {
    let home = home_with(&["stubborn", "child"]);
    home.run(&["probe"]).succeeds();
    assert_all_end(&home, "child");
}

#[test]
fn a_stubborn_server_and_its_child_end_after_a_timeout() {
    let home = home_with(&["stubborn", "silent"]);
    home.run(&["configure", "s", "--connect-timeout", "3", "--probe"])
        .fails_with("within 3 s");
    assert_all_end(&home, "silent");
}

#[test]
fn a_stubborn_server_and_its_child_end_even_if_we_are_killed() {
    let home = home_with(&["stubborn", "silent"]);
    let probe = Peer::start(home.command(&["probe"]));
    until(|| home.path("grandchild").exists());
    assert!(is_running(&home, "grandchild"));
    drop(probe);
    assert_all_end(&home, "silent");
}

/// A shell has its background jobs ignore Ctrl-C, and the program would inherit that from the tests.
#[cfg(unix)]
#[expect(
    unsafe_code,
    reason = "only `signal` stops a signal from being ignored"
)]
fn stop_ignoring_ctrl_c(command: &mut std::process::Command) {
    use std::os::unix::process::CommandExt;

    // SAFETY: `signal` may be called between fork and exec, and installs no handler here.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        });
    }
}

#[cfg(unix)]
#[test]
fn a_stubborn_server_and_its_child_end_on_ctrl_c() {
    let home = home_with(&["stubborn", "silent"]);
    let mut command = home.command(&["call", "s", "echo"]);
    stop_ignoring_ctrl_c(&mut command);
    let mut call = Peer::start(command);
    until(|| home.path("grandchild").exists());
    call.signal("INT");
    assert_eq!(call.child.wait().unwrap().code(), Some(130));
    assert_all_end(&home, "silent");
}

#[test]
fn a_person_can_search_the_tools() {
    let home = Home::with_servers(json!({"s": fixture(&[])}));
    let found = home.run(&["tools", "--search", "echo"]).succeeds().stdout;
    let best: Vec<&str> = found.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(best[..2], ["s", "echo"]);
}
