//! `--log-level` and `OPENCLAW_MCP_LOG`.

use serde_json::json;

use crate::support::{Home, Run};

const VARIABLE: &str = "OPENCLAW_MCP_LOG";
/// Every command logs this line.
const FIRST_LINE: &str = "DEBUG started";

fn home() -> Home {
    Home::with_servers(json!({"docs": {"command": "docs-server"}}))
}

fn run_with_variable(home: &Home, value: &str, args: &[&str]) -> Run {
    home.finish(home.command(args).env(VARIABLE, value).output().unwrap())
}

#[test]
fn the_flag_works_before_and_after_the_command_and_leaves_stdout_alone() {
    let home = home();
    let quiet = home.run(&["list", "--json"]).succeeds();
    assert_eq!(quiet.stderr, "");

    for args in [
        &["--log-level", "debug", "list", "--json"][..],
        &["--log-level", "debug", "mcp", "list", "--json"],
        &["--log-level=TRACE", "mcp", "list", "--json"],
        &["list", "--log-level", "debug", "--json"],
    ] {
        let run = home.run(args).succeeds();
        assert!(run.stderr.contains(FIRST_LINE), "{run}");
        assert_eq!(run.stdout, quiet.stdout);
    }
}

#[test]
fn the_variable_sets_the_level_unless_the_flag_does() {
    let home = home();
    let logs = |value, args| {
        let run = run_with_variable(&home, value, args).succeeds();
        run.stderr.contains(FIRST_LINE)
    };
    assert!(logs(" Debug ", &["list"]));
    assert!(!logs("info", &["list"]));
    assert!(!logs("", &["list"]));
    assert!(!logs("trace", &["--log-level", "silent", "list"]));
    assert!(!logs("trace", &["list", "--log-level", "fatal"]));
}

#[test]
fn an_unknown_level_is_refused_with_the_known_ones() {
    let home = home();
    home.run(&["list", "--log-level", "loud"])
        .fails_with("silent, fatal, error, warn, info, debug, trace");
    run_with_variable(&home, "loud", &["list"])
        .fails_with("OPENCLAW_MCP_LOG is not a log level")
        .fails_with("info, debug or trace");
}

#[test]
fn a_flag_value_that_looks_like_the_flag_stays_a_value() {
    let home = home();
    let add = "add new --no-probe --command x --arg --log-level --arg loud";
    home.run(&add.split(' ').collect::<Vec<_>>()).succeeds();
    assert_eq!(
        home.servers()["new"]["args"],
        json!(["--log-level", "loud"])
    );
}
