//! `list`, `show` and `status`.

use serde_json::json;

use crate::home::{CONFIG, Home};

#[test]
fn show_masks_literal_secrets_unless_told_otherwise() {
    let home = Home::with_servers(json!({"s": {"command": "x", "env": {"API_KEY": "s3cret", "TOKEN": "${T}"}}}));
    let shown = |args| home.run(args).succeeds().json()["env"].take();
    assert_eq!(shown(&["mcp", "show", "s", "--json"]), json!({"API_KEY": "__OPENCLAW_REDACTED__", "TOKEN": "${T}"}));
    assert_eq!(shown(&["show", "s", "--json", "--reveal"]), home.servers()["s"]["env"]);
}

#[test]
fn a_damaged_file_is_reported_with_its_position() {
    let home = Home::new();
    home.write(CONFIG, "{\n  mcp: {\n    servers: { a: 1 b: 2 }\n");
    home.run(&["show"]).fails_with("openclaw.json:3: expected comma");
}
