//! The stored catalogs, `activity` and `logs`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Home, Peer, fixture, until};

const DATABASE: &str = ".openclaw/openclaw-mcp/state.sqlite";
const WARNING: &str = "are not being kept";

fn proxy(home: &Home) -> Peer {
    Peer::initialized(home.command(&["proxy", "--wait", "30", "--log-level", "info"]))
}

fn starts_in(stderr: &str) -> usize {
    stderr.matches("started a server's process").count()
}

fn activity(home: &Home, flags: &[&str]) -> Vec<Value> {
    let run = home.run(&[&["activity", "--json"], flags].concat());
    run.succeeds().json().as_array().unwrap().clone()
}

#[test]
fn a_later_proxy_lists_without_a_start_until_the_project_differs() {
    let home = Home::with_servers(json!({"a": fixture(&[]), "b": fixture(&[])}));
    let mut first = proxy(&home);
    let tools = first.request("tools/list", json!({}));
    assert_eq!(starts_in(&first.finish()), 2);

    let mut second = proxy(&home);
    assert_eq!(second.request("tools/list", json!({})), tools);
    assert_eq!(second.call("b__echo", json!({"text": "hi"})), "hi");
    assert_eq!(starts_in(&second.finish()), 1);

    home.write("other/file", "");
    let mut command = home.command(&["proxy", "--wait", "30", "--log-level", "info"]);
    command.current_dir(home.path("other"));
    let mut elsewhere = Peer::initialized(command);
    elsewhere.request("tools/list", json!({}));
    assert_eq!(starts_in(&elsewhere.finish()), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_list_from_the_store_takes_no_thread_for_each_server() {
    let names = (0..60).map(|number| format!("s{number}"));
    let home = Home::with_servers(names.map(|name| (name, fixture(&[]))).collect());
    home.run(&["probe"]).succeeds();

    let mut proxy = proxy(&home);
    proxy.request("tools/list", json!({}));
    let threads = fs::read_dir(format!("/proc/{}/task", proxy.child.id()));
    let thread_count = threads.unwrap().count();
    assert!(thread_count < 20, "{thread_count} threads");
    assert_eq!(starts_in(&proxy.finish()), 0);
}

#[test]
fn a_probe_stores_the_catalog_and_never_uses_it() {
    let home = Home::with_servers(json!({"a": fixture(&[])}));
    for _ in 0..2 {
        let run = home.run(&["probe", "--log-level", "info"]).succeeds();
        assert_eq!(starts_in(&run.stderr), 1);
    }
    let mut proxy = proxy(&home);
    let listed = proxy.request("tools/list", json!({}));
    assert_eq!(listed["result"]["tools"].as_array().unwrap().len(), 5);
    assert_eq!(starts_in(&proxy.finish()), 0);
}

#[test]
fn a_search_starts_a_server_only_if_its_catalog_is_missing_or_old() {
    let home = Home::with_servers(json!({"a": fixture(&[])}));
    let starts_of_search = || {
        let search = ["tools", "--search", "echo", "--log-level", "info"];
        let run = home.run(&search).succeeds();
        assert!(run.stdout.contains("echo"), "{run}");
        starts_in(&run.stderr)
    };
    assert_eq!([starts_of_search(), starts_of_search()], [1, 0]);
    let database = rusqlite::Connection::open(home.path(DATABASE)).unwrap();
    let make_old = "UPDATE catalog_lists SET checked_ms = 1";
    database.execute_batch(make_old).unwrap();
    assert_eq!([starts_of_search(), starts_of_search()], [1, 0]);
}

#[test]
fn the_calls_of_proxies_and_the_shell_are_listed_without_their_content() {
    let home = Home::with_servers(json!({"a": fixture(&[]), "dead": fixture(&["dying"])}));
    assert!(activity(&home, &[]).is_empty());
    assert!(!home.path(DATABASE).exists());

    let mut proxy = proxy(&home);
    proxy.call("a__echo", json!({"text": "private"}));
    until(|| activity(&home, &[]).len() == 1);
    proxy.finish();
    home.run(&["call", "a", "fail"]).fails_with("It went wrong");
    home.run(&["call", "dead", "echo"])
        .fails_with("cannot log in");

    let records = activity(&home, &["--since", "1h"]);
    let keys: Vec<&String> = records[0].as_object().unwrap().keys().collect();
    assert_eq!(
        keys,
        ["time", "client", "server", "tool", "durationMs", "outcome"]
    );
    let outcomes: Vec<&Value> = records.iter().map(|record| &record["outcome"]).collect();
    assert_eq!(outcomes, ["ok", "tool-error", "error"]);
    assert_eq!(records[1]["client"], "call");
    assert_eq!(activity(&home, &["--server", "dead"]), records[2..]);
    assert!(activity(&home, &["--server", "a", "--since", "1ns"]).is_empty());

    let table = home.run(&["activity"]).succeeds().stdout;
    assert!(table.contains("tool-error") && !table.contains("private"));
    home.run(&["activity", "--server", "daed"])
        .fails_with("no MCP server named");
    home.run(&["activity", "--since", "soon"])
        .fails_with("--since");
}

#[test]
fn calls_from_many_shells_at_once_are_all_recorded() {
    let home = Home::with_servers(json!({"a": fixture(&[])}));
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| home.run(&["call", "a", "echo", "text=hi"]).succeeds());
        }
    });
    assert_eq!(activity(&home, &[]).len(), 8);
}

#[test]
fn a_log_is_redacted_escaped_and_can_be_followed() {
    let mut dying = fixture(&["dying"]);
    dying["env"] = json!({"API_KEY": "k3y-0123456789"});
    let home = Home::with_servers(json!({"dead": dying, "a": fixture(&[])}));
    let follower = Peer::start(home.command(&["logs", "dead", "--follow"]));
    for _ in 0..2 {
        home.run(&["call", "dead", "x"]).fails_with("cannot log in");
        assert!(follower.line().contains("Z dead cannot log in with"));
    }

    let log = home.run(&["logs"]).succeeds().stdout;
    assert_eq!(log.lines().count(), 2);
    assert!(log.contains("API_KEY") && !log.contains("k3y-"), "{log}");
    assert_eq!(home.run(&["logs", "a"]).succeeds().stdout, "");
    home.run(&["logs", "daed"])
        .fails_with("no MCP server named");
}

#[test]
fn a_database_that_cannot_be_used_costs_one_warning_and_no_call() {
    let home = Home::with_servers(json!({"a": fixture(&[]), "b": fixture(&["noisy"])}));
    let works_with_one_warning = || {
        let call = home.run(&["call", "b", "echo", "text=hi"]).succeeds();
        assert_eq!(call.stderr.matches(WARNING).count(), 1, "{call}");
        let mut proxy = proxy(&home);
        assert_eq!(proxy.call("a__echo", json!({"text": "hi"})), "hi");
        assert_eq!(proxy.finish().matches(WARNING).count(), 1);
    };
    home.run(&["probe", "a"]).succeeds();
    let path = home.path(DATABASE);

    let holder = rusqlite::Connection::open(&path).unwrap();
    holder.execute_batch("BEGIN EXCLUSIVE").unwrap();
    works_with_one_warning();
    drop(holder);

    let writable = fs::metadata(&path).unwrap().permissions();
    let mut read_only = writable.clone();
    read_only.set_readonly(true);
    fs::set_permissions(&path, read_only).unwrap();
    works_with_one_warning();
    fs::set_permissions(&path, writable).unwrap();

    let damaged = "not a database ".repeat(500);
    home.write(DATABASE, &damaged);
    works_with_one_warning();
    assert_eq!(home.read(DATABASE), damaged);
    home.run(&["activity"]).fails_with("state.sqlite");
}

/// The sample is never changed: a later release must read it as it is.
#[test]
fn stored_calls_and_logs_in_format_1_are_read() {
    let home = Home::new();
    home.write(DATABASE, "");
    let database = rusqlite::Connection::open(home.path(DATABASE)).unwrap();
    let sample = include_str!("stored/activity-format-1.sql");
    database.execute_batch(sample).unwrap();

    let decision = json!({
        "time": "2027-01-15T08:00:00.000Z",
        "client": "call",
        "server": "docs",
        "tool": "delete",
        "durationMs": 0,
        "outcome": "approval",
        "approval": "denied",
        "decidedBy": "terminal",
    });
    assert_eq!(activity(&home, &["--server", "docs"]), [decision]);
    let log = home.run(&["logs", "docs"]).succeeds().stdout;
    assert!(
        log.starts_with("2027-01-15T08:00:00.000Z docs ready"),
        "{log}"
    );
    assert!(!log.contains('\u{1b}'));
}

/// The sample is never changed. Its key and its time are this machine's, so the test supplies them.
#[test]
fn a_stored_catalog_in_format_1_is_used() {
    let home = Home::with_servers(json!({"a": fixture(&[])}));
    home.run(&["probe"]).succeeds();
    let database = rusqlite::Connection::open(home.path(DATABASE)).unwrap();
    let steps = [
        "CREATE TEMP TABLE probed AS SELECT server, variant, checked_ms FROM catalog_lists;",
        "DROP TABLE catalog_lists;",
        include_str!("stored/catalog-format-1.sql"),
        "UPDATE catalog_lists SET (server, variant, checked_ms) = (SELECT * FROM probed);",
    ];
    database.execute_batch(&steps.concat()).unwrap();

    let mut proxy = proxy(&home);
    let listed = proxy.request("tools/list", json!({}));
    assert_eq!(listed["result"]["tools"][0]["name"], "a__stored");
    assert_eq!(starts_in(&proxy.finish()), 0);
}

#[test]
fn a_client_with_roots_gets_no_catalog_of_another_project() {
    let home = Home::new();
    let mut server = fixture(&[]);
    server["cwd"] = json!(home.path(""));
    let config = json!({"mcp": {"servers": {"s": server}}});
    home.write(crate::support::CONFIG, config.to_string());
    let starts_server = |project: &str, capabilities: Value| {
        home.write(&format!("{project}/notes"), "");
        let mut command = home.command(&["proxy", "--wait=60"]);
        command.current_dir(home.path(project));
        command.env("OPENCLAW_MCP_LOG", "info");
        let mut client = Peer::start(command);
        let handshake = json!({"protocolVersion": "2025-11-25", "capabilities": capabilities});
        client.request("initialize", handshake);
        client.request("tools/list", json!({}));
        client.finish().contains("started a server's process")
    };
    assert!(starts_server("a", json!({})));
    assert!(!starts_server("b", json!({})));
    assert!(starts_server("a", json!({"roots": {}})));
    assert!(!starts_server("a", json!({"roots": {}})));
    assert!(starts_server("b", json!({"roots": {}})));
}
