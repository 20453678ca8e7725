//! What programs rely on. A snapshot that gains lines is fine: accept it with `INSTA_UPDATE=always cargo test`. One that
//! loses or changes a line is a break.

use serde_json::json;

use crate::support::gateway::Gateway;
use crate::support::{Home, Peer, example};

#[test]
fn flags() {
    let home = Home::new();
    let help = |command: &str| home.run(&[command, "--help"]).succeeds().stdout;
    // The descriptions are free to change.
    let heads = |text: &str| {
        let lines = text.lines().filter(|line| {
            line.starts_with("Usage:")
                || line.trim_start().starts_with('-') && !line.starts_with("       ")
        });
        lines
            .map(|line| line.trim().split("  ").next().unwrap().replace(".exe", "") + "\n")
            .collect::<String>()
    };
    let overview = help("-h");
    let listed = overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    insta::assert_snapshot!(
        commands
            .filter(|name| *name != "help")
            .map(|name| heads(&help(name)))
            .collect::<Vec<_>>()
            .join("\n")
    );
}

#[test]
fn tool_schemas() {
    let (home, gateway) = (Home::new(), Gateway::start(None));
    let tools = |args: &[&str]| {
        Peer::initialized(home.command(args)).request("tools/list", json!({}))["result"]["tools"]
            .take()
    };
    insta::assert_snapshot!(format!(
        "{:#}",
        json!({"serve": tools(&["serve", "--url", &gateway.url]), "proxy": tools(&["proxy", "--on-demand"])})
    ));
}

#[test]
fn server_names_complete_and_each_command_has_a_man_page() {
    let home = Home::with_servers(json!({"memory": {}, "docs": {}}));
    assert!(
        home.run(&["completions", "bash"])
            .succeeds()
            .stdout
            .contains("OPENCLAW_MCP_COMPLETE")
    );
    let completed = home
        .command(&["--", "openclaw-mcp", "probe", "me"])
        .env("OPENCLAW_MCP_COMPLETE", "fish")
        .output();
    assert_eq!(home.finish(completed.unwrap()).stdout, "memory\n");
    home.run(&["man", "pages"]).succeeds();
    assert!(
        home.read("pages/openclaw-mcp-serve.1")
            .contains("token\\-file")
    );
}

#[test]
fn the_rust_example_runs() {
    let home = Home::new();
    let run = home
        .finish(home.program(example("in-memory")).output().unwrap())
        .succeeds();
    assert_eq!(
        run.stdout,
        "[mcp_servers.docs]\nurl = \"https://docs.example/mcp\"\nbearer_token_env_var = \"DOCS_TOKEN\"\n"
    );
}
