//! The short forms of `add`, and `search`. The index is always a server on loopback.

use std::fs::File;

use axum::Json;
use axum::http::StatusCode;
use serde_json::json;

use crate::support::http::{Answer, EventStream, HttpServer, with};
use crate::support::{CONFIG, Home, Run, example};

#[test]
fn a_command_follows_two_dashes_and_the_old_form_still_works() {
    let home = Home::new();
    let program = example("fixture-server");
    let program = program.to_str().unwrap();
    home.run(&["add", "-e", "A=1", "a", "--", program])
        .succeeds();
    home.run(&["add", "b", "--no-probe", "--", "x", "--dev", "--", "-y"])
        .succeeds();
    home.run(&["add", "--no-probe", "--command", "x", "--", "-c"])
        .succeeds();
    home.run(&["add", "d", "npx", "x"])
        .fails_with("a command follows --");
    home.run(&["add", "d", "--command", "x", "--", "y"])
        .fails_with("exactly one of");
    let expected = json!({
        "a": {"command": program, "env": {"A": "1"}},
        "b": {"command": "x", "args": ["--dev", "--", "-y"]},
        "-c": {"command": "x"},
    });
    assert_eq!(home.servers(), expected);
}

#[test]
fn a_url_is_saved_with_its_transport_and_one_that_wants_a_key_is_not_saved() {
    let streamable = HttpServer::start(None, |_| Answer::Usual);
    let stream = EventStream::default();
    let sse = HttpServer::start(None, move |seen| stream.answer_as_sse(seen));
    let locked = HttpServer::start(None, |_| with(StatusCode::UNAUTHORIZED));
    let home = Home::new();
    home.run(&["add", "new", &streamable.url, "-H", "X-Team: a=b"])
        .succeeds();
    home.run(&["add", "old", &sse.url]).succeeds();
    home.run(&["add", "locked", &locked.url]).fails_with("401");
    let expected = json!({
        "new": {"url": streamable.url, "transport": "streamable-http", "headers": {"X-Team": "a=b"}},
        "old": {"url": sse.url, "transport": "sse"},
    });
    assert_eq!(home.servers(), expected);
}

fn paste(home: &Home, snippet: &str, args: &[&str]) -> Run {
    home.write("snippet", snippet);
    let stdin = File::open(home.path("snippet")).unwrap();
    home.finish(home.command(args).stdin(stdin).output().unwrap())
}

#[test]
fn a_snippet_is_probed_and_its_placeholders_are_named() {
    let home = Home::new();
    let program = json!(example("fixture-server"));
    let entry = format!("{{\"command\": {program}, \"env\": {{\"API_KEY\": \"<YOUR_KEY>\",}}}}");
    let wrapped = format!("\u{feff}{{\r\n// mine\r\n\"mcpServers\": {{\"a\": {entry}}}}}");
    paste(&home, &wrapped, &["add", "-"]).fails_with("<YOUR_KEY> in env.API_KEY");
    paste(&home, "{\"x\": {\"command\": \"/missing\"}}", &["add", "-"]).fails_with("probe failed");
    assert!(!home.path(CONFIG).exists());

    paste(&home, &wrapped, &["add", "-", "--env", "API_KEY=k"]).succeeds();
    paste(&home, &entry, &["add", "b", "-", "--env", "YOUR_KEY=k"]).succeeds();
    let toml = format!("[mcp_servers.c]\ncommand = {program}\nenv = {{ API_KEY = \"k\" }}\n");
    paste(&home, &toml, &["add", "-"]).succeeds();
    let saved = json!({"command": program, "env": {"API_KEY": "k"}});
    assert_eq!(home.servers(), json!({"a": saved, "b": saved, "c": saved}));
}

#[test]
fn a_server_from_the_index_is_shown_and_saved_only_with_consent() {
    let key = json!({"name": "KEY", "isRequired": true, "isSecret": true});
    let package = json!({"registryType": "npm", "identifier": "w", "version": "1.2.3", "environmentVariables": [key]});
    let server = json!({"name": "a.b/w", "version": "1", "description": "x\u{1b}[2J", "packages": [package]});
    let index = HttpServer::start(None, move |seen| match seen.path.as_str() {
        "/mcp/v0.1/servers" => with(Json(json!({"servers": [{"server": server}]}))),
        "/mcp/v0.1/servers/a.b%2Fw/versions/latest" => with(Json(json!({"server": server}))),
        _ => with(StatusCode::NOT_FOUND),
    });
    let home = Home::new();
    let run = |line: &str| {
        let mut command = home.command(&line.split(' ').collect::<Vec<_>>());
        command
            .env("OPENCLAW_MCP_INDEX", &index.url)
            .env("OPENCLAW_MCP_LOG", "trace");
        let run = home.finish(command.output().unwrap());
        assert!(
            !run.to_string().contains("s3cret") && !run.to_string().contains('\u{1b}'),
            "{run}"
        );
        run
    };
    assert!(run("search w").succeeds().stdout.contains("a.b/w"));
    assert_eq!(
        run("search w --json").json()["servers"][0]["sources"],
        json!(["npm"])
    );
    run("add w --no-probe --from-index a.b/other --yes").fails_with("has no a.b/other");
    run("add w --no-probe --from-index a.b/w --yes").fails_with("needs a value for KEY");
    run("add w --no-probe --from-index a.b/w --env KEY=s3cret").fails_with("npx -y w@1.2.3");
    assert!(!home.path(".openclaw").exists());

    run("add w --no-probe --from-index a.b/w --env KEY=s3cret --yes").succeeds();
    assert_eq!(home.servers()["w"]["env"], json!({"KEY": "${MCP_W_KEY}"}));
    assert_eq!(home.read(".openclaw/.env"), "MCP_W_KEY='s3cret'\n");
}
