//! `proxy` and `reload`.

use serde_json::{Value, json};

use crate::support::{Home, Peer, fixture, until};

#[test]
fn it_leaves_itself_out_and_logs_calls_without_their_content() {
    let itself = json!({"command": env!("CARGO_BIN_EXE_openclaw-mcp"), "args": ["proxy"]});
    let home = Home::with_servers(json!({"s": fixture(&[]), "itself": itself, "dead": fixture(&["dying"])}));
    let mut proxy = Peer::initialized(home.command(&["proxy", "--log-calls", "calls.log", "--wait", "30"]));
    assert_eq!(proxy.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().len(), 5);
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
    home.run(&["set", "s", &fixture(&[]).to_string()]).succeeds();
    assert_eq!(home.run(&["reload"]).succeeds().stdout, "Reloaded 2 running processes.\n");
    assert_eq!(proxy.call("s__echo", json!({"text": "new"})), "new");
    home.run(&["unset", "s"]).succeeds();
    until(|| proxy.call("s__echo", json!({"text": "old"})).contains("no tool named"));
}
