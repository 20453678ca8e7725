//! What programs rely on.
//!
//! A snapshot that gains lines is fine: accept it with `INSTA_UPDATE=always cargo test`. One that
//! loses or changes a line is a break.

use serde_json::json;

use crate::support::gateway::Gateway;
use crate::support::{Home, Peer, example};

/// The usage and the flags in a help text, without their descriptions, which are free to change.
fn flags_in(help: &str) -> String {
    let mut flags = String::new();
    for line in help.lines() {
        let is_description = line.starts_with("       ");
        let is_flag = line.trim_start().starts_with('-') && !is_description;
        if is_flag || line.starts_with("Usage:") {
            let before_description = line.trim().split("  ").next().unwrap();
            flags += &before_description.replace(".exe", "");
            flags += "\n";
        }
    }
    flags
}

#[test]
fn flags() {
    let home = Home::new();
    let overview = home.run(&["--help"]).succeeds().stdout;
    let mut sections = Vec::new();
    for command in &home.commands() {
        sections.push(flags_in(&home.run(&[command, "--help"]).succeeds().stdout));
    }
    sections.push(flags_in(&overview));
    insta::assert_snapshot!(sections.join("\n"));
}

#[test]
fn the_help_lists_each_command_once_under_its_job() {
    let home = Home::new();
    let help = home.run(&["--help"]).succeeds().stdout;
    let (jobs, _options) = help.split_once("Options:").unwrap();
    let mut listed: Vec<&str> = jobs
        .lines()
        .filter(|line| line.starts_with("  "))
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    listed.sort_unstable();
    let mut commands = home.commands();
    commands.sort_unstable();
    assert_eq!(listed, commands);
    assert!(jobs.contains("Add and change servers:\n  add "), "{jobs}");
    assert!(jobs.lines().all(|line| line.len() <= 80), "{jobs}");
}

#[test]
fn tool_schemas() {
    let home = Home::new();
    let gateway = Gateway::start(None);
    let tools_of = |args: &[&str]| {
        let mut peer = Peer::initialized(home.command(args));
        peer.request("tools/list", json!({}))["result"]["tools"].take()
    };
    let tools = json!({
        "serve": tools_of(&["serve", "--url", &gateway.url]),
        "proxy": tools_of(&["proxy", "--on-demand"]),
    });
    insta::assert_snapshot!(format!("{tools:#}"));
}

#[test]
fn server_names_complete() {
    let home = Home::with_servers(json!({"memory": {}, "docs": {}}));
    let script = home.run(&["completions", "bash"]).succeeds().stdout;
    assert!(script.contains("OPENCLAW_MCP_COMPLETE"));

    let mut completion = home.command(&["--", "openclaw-mcp", "probe", "me"]);
    completion.env("OPENCLAW_MCP_COMPLETE", "fish");
    assert_eq!(home.finish(completion.output().unwrap()).stdout, "memory\n");
}

#[test]
fn each_command_has_a_man_page() {
    let home = Home::new();
    home.run(&["man", "pages"]).succeeds();
    let page = home.read("pages/openclaw-mcp-serve.1");
    assert!(page.contains("token\\-file"));
    assert!(home.read("pages/openclaw-mcp.1").contains("log\\-level"));
}

#[test]
fn the_rust_example_runs() {
    let home = Home::new();
    let output = home.program(example("in-memory")).output().unwrap();
    let expected = r#"[mcp_servers.docs]
url = "https://docs.example/mcp"
bearer_token_env_var = "DOCS_TOKEN"
"#;
    assert_eq!(home.finish(output).succeeds().stdout, expected);
}
