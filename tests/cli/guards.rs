//! `guard` and `approvals`, and the guards on the ways that a tool is called.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::page::Page;
use crate::support::{Home, Peer, fixture, until};

const DATABASE: &str = ".openclaw/openclaw-mcp/state.sqlite";

fn guarded(flags: &[&str]) -> Home {
    let home = Home::with_servers(json!({"s": fixture(&[])}));
    home.run(&[&["guard", "s"], flags].concat()).succeeds();
    home
}

fn waiting(home: &Home) -> Vec<Value> {
    let listed = home.run(&["approvals", "list", "--json"]).succeeds().json();
    listed["approvals"].as_array().unwrap().clone()
}

/// Waits until exactly one call is held, and gives it.
fn held_call(home: &Home) -> Value {
    until(|| waiting(home).len() == 1);
    waiting(home).remove(0)
}

fn answer(home: &Home, decision: &str) {
    let call = held_call(home);
    home.run(&["approvals", decision, call["id"].as_str().unwrap()])
        .succeeds();
}

fn begin(proxy: &mut Peer, params: Value) {
    proxy.send(json!({"jsonrpc": "2.0", "id": "held", "method": "tools/call", "params": params}));
}

/// The next message that has an id.
fn next_message(proxy: &Peer) -> Value {
    let messages = (0..100).map(|_| serde_json::from_str::<Value>(&proxy.line()).unwrap());
    let mut with_id = messages.filter(|message| !message["id"].is_null());
    with_id.next().unwrap()
}

fn echo(text: &str) -> Value {
    json!({"name": "s__echo", "arguments": {"text": text}})
}

#[test]
fn guards_are_saved_shown_kept_and_cleared() {
    let home = guarded(&["--ask", "a*, b", "--ask", "c", "--allow-read", "notes"]);
    home.run(&["set", "s", &fixture(&["noisy"]).to_string()])
        .succeeds();
    let sandbox = json!({"allowRead": [home.path("notes")]});
    assert_eq!(
        home.servers()["s"]["openclawMcp"]["guard"],
        json!({"ask": ["a*", "b", "c"], "sandbox": sandbox})
    );
    let shown = home.run(&["guard", "s"]).succeeds();
    assert!(shown.stdout.contains("before a*, b, c"), "{shown}");
    assert!(shown.stderr.contains("OpenClaw's own agent"), "{shown}");
    let doctor = home.run(&["doctor"]).to_string();
    assert!(doctor.contains("OpenClaw's own agent"), "{doctor}");

    home.run(&["guard", "s", "--diff", "--pin"])
        .fails_with("cannot be used with");
    home.run(&["guard", "s", "--off"]).succeeds();
    assert_eq!(home.servers()["s"], fixture(&["noisy"]));
}

#[test]
fn a_proxy_holds_a_call_until_another_process_answers() {
    let home = guarded(&["--ask", "echo"]);
    let mut proxy = Peer::initialized(home.command(&["proxy"]));
    begin(&mut proxy, echo("hi"));
    let call = held_call(&home);
    let keys: Vec<&String> = call.as_object().unwrap().keys().collect();
    let expected = ["id", "client", "server", "tool", "arguments", "expiresAt"];
    assert_eq!(keys, expected);
    assert_eq!(call["arguments"], json!({"text": "hi"}));
    assert_eq!(proxy.call("s__fail", json!({})), "It went wrong.");
    answer(&home, "allow");
    assert_eq!(next_message(&proxy)["result"]["content"][0]["text"], "hi");
    home.run(&["approvals", "allow", call["id"].as_str().unwrap()])
        .fails_with("No call");

    let mut on_demand = Peer::initialized(home.command(&["proxy", "--on-demand"]));
    begin(
        &mut on_demand,
        json!({"name": "call_tool", "arguments": echo("hi")}),
    );
    answer(&home, "deny");
    let refusal = next_message(&on_demand)["result"].take();
    assert_eq!(refusal["isError"], true);
    assert!(refusal.to_string().contains("denied"), "{refusal}");
}

#[test]
fn a_cancelled_call_and_that_of_a_killed_process_no_longer_wait() {
    let home = guarded(&["--ask-destructive"]);
    let mut proxy = Peer::initialized(home.command(&["proxy"]));
    begin(&mut proxy, echo("hi"));
    held_call(&home);
    let params = json!({"requestId": "held"});
    proxy.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}));
    until(|| waiting(&home).is_empty());

    begin(&mut proxy, echo("again"));
    let call = held_call(&home);
    drop(proxy);
    home.run(&["approvals", "allow", call["id"].as_str().unwrap()])
        .fails_with("No call");
    let left = fs::read_dir(home.path(".openclaw/openclaw-mcp/approvals"));
    assert_eq!(left.unwrap().count(), 0);
}

#[test]
fn a_stateless_client_is_asked_within_the_result() {
    let home = guarded(&["--ask", "echo"]);
    let mut proxy = Peer::start(home.command(&["proxy"]));
    let mut params = echo("hi");
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
        "io.modelcontextprotocol/clientInfo": {"name": "editor", "version": "1"},
    });
    let asked = proxy.request("tools/call", params.clone())["result"].take();
    let question = asked["inputRequests"]["question"].to_string();
    assert!(question.contains("Client: editor"), "{asked}");

    params["requestState"] = asked["requestState"].clone();
    params["inputResponses"] = json!({"question": {"action": "accept"}});
    let answered = proxy.request("tools/call", params.clone());
    assert_eq!(answered["result"]["content"][0]["text"], "hi");
    let repeated = proxy.request("tools/call", params);
    assert!(repeated["error"].is_object(), "{repeated}");
}

#[test]
fn call_without_a_terminal_waits_for_an_answer() {
    let home = guarded(&["--ask", "echo"]);
    let run_with = |decision: &str| {
        let mut command = home.command(&["call", "s", "echo", "text=hi"]);
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = child.spawn().unwrap();
        answer(&home, decision);
        home.finish(child.wait_with_output().unwrap())
    };
    let allowed = run_with("allow").succeeds();
    assert_eq!(allowed.stdout, "hi\n");
    assert!(allowed.stderr.contains("approvals allow"), "{allowed}");
    run_with("deny").fails_with("denied");

    let activity = home.run(&["activity"]).succeeds().stdout;
    for decision in ["allowed (approvals)", "denied (approvals)"] {
        assert!(activity.contains(decision), "{activity}");
    }
}

#[tokio::test]
async fn a_run_from_the_page_is_held() {
    let home = guarded(&["--ask", "echo"]);
    let page = Page::open(&home).await;
    let run = json!({"server": "s", "tool": "echo", "texts": [["text", "hi"]]});
    let answering = tokio::task::spawn_blocking(move || {
        assert_eq!(held_call(&home)["client"], "ui");
        answer(&home, "deny");
        home
    });
    let failure = page.post("/api/run", run).await;
    answering.await.unwrap();
    assert!(failure.to_string().contains("denied"), "{failure}");
}

#[test]
fn a_pin_blocks_a_new_tool_until_it_is_accepted() {
    let home = Home::with_servers(json!({"s": fixture(&["tools", "1"])}));
    home.run(&["guard", "s", "--pin"]).succeeds();
    let pinned = home.servers();
    home.run(&["doctor", "--probe", "--fix", "--move-secrets"])
        .succeeds();
    assert_eq!(home.servers(), pinned, "a pin is no secret");
    home.run(&["set", "s", &fixture(&["tools", "2"]).to_string()])
        .succeeds();
    let mut proxy = Peer::initialized(home.command(&["proxy"]));
    let mut count_tools = || {
        let listed = proxy.request("tools/list", json!({}));
        listed["result"]["tools"].as_array().unwrap().len()
    };
    assert_eq!(count_tools(), 1);
    home.run(&["call", "s", "t1"]).fails_with("guard s --diff");
    home.run(&["doctor", "--probe"]).fails_with("\"t1\" is new");
    let diff = home.run(&["guard", "s", "--diff"]).succeeds();
    assert!(diff.stdout.contains("+   \"name\": \"t1\""), "{diff}");

    home.run(&["guard", "s", "--accept"]).succeeds();
    until(|| count_tools() == 2);
}

#[test]
fn a_damaged_or_lost_database_blocks_a_pinned_server() {
    let home = guarded(&["--pin"]);
    let echo = ["call", "s", "echo", "text=hi"];
    home.write(
        DATABASE,
        "not a database, but long enough to be read as one",
    );
    home.run(&echo).fails_with("is blocked");
    fs::remove_file(home.path(DATABASE)).unwrap();
    home.run(&echo).fails_with("is blocked");
    home.run(&["doctor"]).fails_with("missing or damaged");
    home.run(&["guard", "s", "--accept"]).succeeds();
    home.run(&echo).succeeds();
}

#[test]
fn a_pin_and_a_held_call_of_format_1_are_read() {
    let mut entry = fixture(&["tools", "1"]);
    let digest = "ad2fe502d77ae3242d655f5378bb1d82f706dc0558db1ab76e613cb7a35e8c59";
    entry["openclawMcp"] = json!({"guard": {"pin": digest}});
    let home = Home::with_servers(json!({"s": entry}));
    let held = ".openclaw/openclaw-mcp/approvals/3fa91c07be.waiting";
    home.write(held, include_str!("stored/held-call-format-1.json"));
    let holder = fs::File::open(home.path(held)).unwrap();
    holder.lock_shared().unwrap();
    let database = rusqlite::Connection::open(home.path(DATABASE)).unwrap();
    let sample = include_str!("stored/pin-format-1.sql");
    database.execute_batch(sample).unwrap();

    let diff = home.run(&["guard", "s", "--diff", "--json"]).succeeds();
    assert_eq!(diff.json(), json!({"changes": []}));
    let listed = home.run(&["approvals", "list"]).succeeds().stdout;
    assert!(
        listed.contains("123456789012345678901234567890"),
        "{listed}"
    );

    let note = include_str!("stored/pin-note-format-1.sql");
    database.execute_batch(note).unwrap();
    let diff = home.run(&["guard", "s", "--diff", "--json"]).json();
    assert_eq!(diff["changes"][0]["tool"], "later", "{diff}");
}
