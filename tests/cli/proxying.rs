//! `proxy` and `reload`.

use serde_json::{Value, json};

use crate::support::{Home, Peer, fixture, until};

#[test]
fn it_leaves_itself_out_and_logs_calls_without_their_content() {
    let home = Home::with_servers(json!({
        "s": fixture(&[]),
        "itself": {"command": env!("CARGO_BIN_EXE_openclaw-mcp"), "args": ["proxy"]},
        "dead": fixture(&["dying"]),
    }));
    let command = home.command(&["proxy", "--log-calls", "calls.log", "--wait", "30"]);
    let mut proxy = Peer::initialized(command);

    let listed = proxy.request("tools/list", json!({}));
    assert_eq!(listed["result"]["tools"].as_array().unwrap().len(), 5);
    assert_eq!(proxy.call("s__echo", json!({"text": "private"})), "private");
    assert!(proxy.finish().contains("leads back to the proxy itself"));

    let record: Value = serde_json::from_str(&home.read("calls.log")).unwrap();
    let fields: Vec<_> = record.as_object().unwrap().keys().collect();
    assert_eq!(
        fields,
        ["time", "client", "server", "tool", "durationMs", "outcome"]
    );
}

#[test]
fn reload_counts_the_processes_that_run() {
    let home = Home::new();
    let mut proxy = Peer::initialized(home.command(&["proxy"]));
    let killed = Peer::initialized(home.command(&["proxy"]));
    let page = Peer::start(home.command(&["ui", "--port", "0"]));
    page.line();
    drop(killed);

    let definition = fixture(&[]).to_string();
    home.run(&["set", "s", &definition]).succeeds();
    assert_eq!(
        home.run(&["reload"]).succeeds().stdout,
        "Reloaded 2 running processes.\n"
    );
    assert_eq!(proxy.call("s__echo", json!({"text": "new"})), "new");

    home.run(&["unset", "s"]).succeeds();
    until(|| {
        let answer = proxy.call("s__echo", json!({"text": "old"}));
        answer.contains("no tool named")
    });
}

/// Node gives its children sockets, and this result is larger than a socket's buffer.
#[cfg(unix)]
#[test]
fn a_large_result_passes_through_sockets_whole() {
    use std::io::{BufRead, BufReader, Write};
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;
    use std::time::Duration;

    const LENGTH: usize = 3_000_000;
    let home = Home::with_servers(json!({"s": fixture(&[])}));
    let (mut requests, stdin) = UnixStream::pair().unwrap();
    let (replies, stdout) = UnixStream::pair().unwrap();
    let timeout = Duration::from_secs(60);
    replies.set_read_timeout(Some(timeout)).unwrap();
    let mut proxy = home
        .command(&["proxy"])
        .stdin(OwnedFd::from(stdin))
        .stdout(OwnedFd::from(stdout))
        .spawn()
        .unwrap();

    let params = json!({"name": "s__echo", "arguments": {"text": "x", "times": LENGTH}});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    writeln!(requests, "{request}").unwrap();
    let mut line = String::new();
    BufReader::new(&replies).read_line(&mut line).unwrap();
    drop(requests);

    assert!(proxy.wait().unwrap().success());
    let reply: Value = serde_json::from_str(&line).unwrap();
    assert!(reply["result"]["content"][0]["text"] == "x".repeat(LENGTH));
}
