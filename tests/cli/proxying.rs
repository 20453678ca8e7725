//! `proxy` and `reload`.

use serde_json::{Value, json};

use crate::support::{Home, Peer, fixture, until};

#[test]
fn it_leaves_itself_out_and_logs_calls_without_their_content() {
    let itself = json!({"command": env!("CARGO_BIN_EXE_openclaw-mcp"), "args": ["proxy"]});
    let home = Home::with_servers(
        json!({"s": fixture(&[]), "itself": itself, "dead": fixture(&["dying"])}),
    );
    let mut proxy =
        Peer::initialized(home.command(&["proxy", "--log-calls", "calls.log", "--wait", "30"]));
    assert_eq!(
        proxy.request("tools/list", json!({}))["result"]["tools"]
            .as_array()
            .unwrap()
            .len(),
        5
    );
    assert_eq!(proxy.call("s__echo", json!({"text": "private"})), "private");
    assert!(proxy.finish().contains("leads back to the proxy itself"));
    let record: Value = serde_json::from_str(&home.read("calls.log")).unwrap();
    assert_eq!(
        record.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["time", "client", "server", "tool", "durationMs", "outcome"]
    );
}

#[test]
fn reload_counts_the_processes_that_run() {
    let home = Home::new();
    let [mut proxy, killed] = [(); 2].map(|()| Peer::initialized(home.command(&["proxy"])));
    let page = Peer::start(home.command(&["ui", "--port", "0"]));
    page.line();
    drop(killed);
    home.run(&["set", "s", &fixture(&[]).to_string()])
        .succeeds();
    assert_eq!(
        home.run(&["reload"]).succeeds().stdout,
        "Reloaded 2 running processes.\n"
    );
    assert_eq!(proxy.call("s__echo", json!({"text": "new"})), "new");
    home.run(&["unset", "s"]).succeeds();
    until(|| {
        proxy
            .call("s__echo", json!({"text": "old"}))
            .contains("no tool named")
    });
}

/// Node gives its children sockets, and this result is larger than one holds.
#[cfg(unix)]
#[test]
fn a_large_result_passes_through_sockets_whole() {
    use std::io::{BufRead, BufReader, Write};
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;

    let home = Home::with_servers(json!({"s": fixture(&[])}));
    let [(mut requests, stdin), (replies, stdout)] = [(); 2].map(|()| UnixStream::pair().unwrap());
    let mut proxy = home
        .command(&["proxy"])
        .stdin(OwnedFd::from(stdin))
        .stdout(OwnedFd::from(stdout))
        .spawn()
        .unwrap();
    let params = json!({"name": "s__echo", "arguments": {"text": "x", "times": 3_000_000}});
    writeln!(
        requests,
        "{}",
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    )
    .unwrap();
    replies
        .set_read_timeout(Some(std::time::Duration::from_secs(60)))
        .unwrap();
    let reply: Value =
        serde_json::from_str(&BufReader::new(&replies).lines().next().unwrap().unwrap()).unwrap();
    drop(requests);
    assert!(
        proxy.wait().unwrap().success()
            && reply["result"]["content"][0]["text"] == "x".repeat(3_000_000)
    );
}
