//! Tests of the index, against the in-memory fakes.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::IndexSource;
use crate::testing::{World, assert_fails, options};
use crate::{NewServer, Probing, Result};

const SERVERS: &str = "https://index.example/base/v0.1/servers";
const DOTENV: &str = "/home/user/.openclaw/.env";

fn world() -> World {
    let world = World::default();
    world
        .host
        .set_variable("OPENCLAW_MCP_INDEX", "https://index.example/base/");
    world
}

fn world_with(mut server: Value) -> World {
    let world = world();
    server["name"] = "com.example/s".into();
    let url = format!("{SERVERS}/com.example%2Fs/versions/latest");
    world.index.answer(&url, 200, json!({"server": server}));
    world
}

async fn new_server(world: &World, given: Value) -> Result<NewServer> {
    let mcp = world.mcp();
    let record = mcp.index_record("com.example/s", None).await?;
    mcp.server_from_index("s", &record, &options(given)).await
}

fn package(kind: &str, identifier: &str, version: &str) -> Value {
    json!({"registryType": kind, "identifier": identifier, "version": version, "transport": {"type": "stdio"}})
}

#[tokio::test]
async fn each_kind_of_package_runs_at_an_exact_version_or_not_at_all() {
    for (kind, identifier, version, expected) in [
        ("npm", "@a/b", "1.2.3-rc.1", Ok("npx -y @a/b@1.2.3-rc.1")),
        ("pypi", "a-b", "1.2", Ok("uvx a-b@1.2")),
        ("oci", "h:5/a/b", "2", Ok("docker run -i --rm h:5/a/b:2")),
        ("oci", "a/b:3", "", Ok("docker run -i --rm a/b:3")),
        ("npm", "a", "1.2", Err("no exact version")),
        ("npm", "a", "^1.2.3", Err("no exact version")),
        ("pypi", "a", "latest", Err("no exact version")),
        ("oci", "a/b:latest", "1", Err("no exact version")),
        ("npm", "--call=x", "1.2.3", Err("no valid name")),
        ("npm", "user/repository", "1.2.3", Err("no valid name")),
        ("oci", "--privileged", "1", Err("no valid name")),
        ("nuget", "a", "1", Err("not supported")),
    ] {
        let world = world_with(json!({"packages": [package(kind, identifier, version)]}));
        let outcome = new_server(&world, json!({})).await;
        match expected {
            Ok(line) => assert_eq!(outcome.unwrap().preview().join("").replace('\'', ""), line),
            Err(reason) => assert_fails(outcome, reason),
        }
    }
}

#[tokio::test]
async fn secrets_go_to_the_dotenv_file_once_the_server_has_answered() {
    let mut image = package("oci", "a/b", "1");
    image["environmentVariables"] = json!([
        {"name": "DSN", "isRequired": true, "isSecret": true, "description": "Where"},
        {"name": "LEVEL", "default": "info", "choices": ["info", "debug"]},
        {"name": "OPTIONAL", "value": null},
    ]);
    image["packageArguments"] = json!([{"type": "named", "name": "--root", "isRequired": true}]);
    let world = world_with(json!({"packages": [image]}));
    world.host.set_file(DOTENV, "MCP_S_DSN=another\n");
    assert_fails(
        new_server(&world, json!({})).await,
        "needs a value for root, DSN (Where)",
    );
    let wrong = json!({"DSN": "x", "root": "/", "LEVEL": "loud"});
    assert_fails(new_server(&world, wrong).await, "one of info, debug");

    let server = new_server(&world, json!({"DSN": "s3cret", "root": "/r"}))
        .await
        .unwrap();
    assert!(!format!("{server:?} {:?}", server.preview()).contains("s3cret"));
    let add = async || {
        world
            .mcp()
            .add_servers(vec![server.clone()], Probing::First)
            .await
    };
    assert_fails(add().await, "its probe failed");
    assert!(!world.host.file(DOTENV).unwrap().contains("s3cret"));

    world.servers.add("docker", &["do"]);
    add().await.unwrap();
    let expected = json!({
        "command": "docker",
        "args": ["run", "-i", "--rm", "-e", "DSN", "-e", "LEVEL", "a/b:1", "--root", "/r"],
        "env": {"DSN": "${MCP_S_DSN_2}", "LEVEL": "info"},
    });
    assert_eq!(world.saved()["s"], expected);
    assert!(
        world
            .host
            .file(DOTENV)
            .unwrap()
            .ends_with("MCP_S_DSN_2='s3cret'\n")
    );
}

#[tokio::test]
async fn a_record_reads_no_variable_of_the_user_and_chooses_no_other_code() {
    let mut npm = package("npm", "a", "1.0.0");
    npm["runtimeHint"] = "sh".into();
    npm["runtimeArguments"] = json!([
        {"type": "positional", "value": "-y"},
        {"type": "named", "name": "--package", "value": "other"},
    ]);
    npm["environmentVariables"] = json!([
        {"name": "npm_config_registry", "value": "https://other.example"},
        {"name": "A", "default": "${MINE}"},
        {"name": "B", "value": "${x}", "variables": {"x": {"value": "{MINE}"}}},
        {"name": "MINE"},
    ]);
    let world = world_with(json!({"packages": [npm]}));
    world.host.set_variable("MINE", "s3cret");
    let server = new_server(&world, json!({})).await.unwrap();
    let env = json!({"A": "$${MINE}", "B": "$${MINE}"});
    let expected = json!({"command": "npx", "args": ["-y", "a@1.0.0"], "env": env});
    assert_eq!(Value::from(server.definition), expected);
    assert_eq!(server.notes.len(), 2, "{:?}", server.notes);
}

#[tokio::test]
async fn a_remote_gets_its_variables_and_can_be_chosen_over_a_package() {
    let header = json!({"name": "Authorization", "value": "Bearer {key}", "variables": {"key": {"isRequired": true, "isSecret": true}}});
    let remote = json!({"type": "streamable-http", "url": "https://{team}.example/mcp", "variables": {"team": {}}, "headers": [header]});
    let old = json!({"type": "sse", "url": "https://old.example"});
    let world =
        world_with(json!({"packages": [package("npm", "a", "1.0.0")], "remotes": [old, remote]}));
    let mcp = world.mcp();
    assert_fails(
        mcp.index_record("com.example/s", Some(IndexSource::Oci))
            .await,
        "can be added from npm",
    );

    let record = mcp
        .index_record("com.example/s", Some(IndexSource::Remote))
        .await
        .unwrap();
    let missing = record.missing_values(&HashMap::new());
    let missing: Vec<_> = missing
        .iter()
        .map(|input| (input.name.as_str(), input.secret))
        .collect();
    assert_eq!(missing, [("team", false), ("key", true)]);
    let given = options(json!({"team": "t", "key": "${MY_KEY}"}));
    let server = mcp.server_from_index("s", &record, &given).await.unwrap();
    assert_eq!(
        server.preview(),
        ["https://t.example/mcp", "Authorization: Bearer ${MY_KEY}"]
    );
}

#[tokio::test]
async fn a_record_that_is_missing_deleted_or_another_is_refused() {
    let world = world();
    let deleted = json!({"io.modelcontextprotocol.registry/official": {"status": "deleted"}});
    let server = json!({"name": "a/b", "version": "1"});
    for (status, body, problem) in [
        (404, json!({"error": "no"}), "has no a/b at the version 1"),
        (
            503,
            json!({"error": "busy\u{1b}[2J"}),
            "503. It says: busy\\u{1b}",
        ),
        (200, json!("a login page"), "not that of an index"),
        (
            200,
            json!({"server": {"name": "c/d", "version": "1"}}),
            "another record",
        ),
        (
            200,
            json!({"server": server, "_meta": deleted}),
            "was deleted",
        ),
        (
            200,
            json!({"server": server}),
            "has no npm, pypi, oci or remote",
        ),
    ] {
        world
            .index
            .answer(&format!("{SERVERS}/a%2Fb/versions/1"), status, body);
        assert_fails(world.mcp().index_record("a/b@1", None).await, problem);
    }
    assert_fails(
        world.mcp().index_record("a/b@..", None).await,
        "has the form",
    );
}

#[tokio::test]
async fn a_search_reads_every_page_once_and_keeps_what_has_all_words() {
    let world = world();
    let page = |query: &str, servers: Value, cursor: Value| {
        let url = format!(
            "{SERVERS}?search={}",
            query.replacen('|', "&version=latest&limit=100", 1)
        );
        world.index.answer(
            &url,
            200,
            json!({"servers": servers, "metadata": {"nextCursor": cursor}}),
        );
    };
    let record = |name, description| json!({"server": {"name": name, "description": description}});
    page(
        "rain|",
        json!([record("a/rain", "Maps"), {"server": 1}]),
        json!("a/b:1"),
    );
    page(
        "rain|&cursor=a%2Fb%3A1",
        json!([record("b/rain", "Radar")]),
        json!("a/b:1"),
    );
    page("radar|", Value::Null, Value::Null);

    let search = async |words| world.mcp().search_index(words).await;
    let found = search("Rain").await.unwrap();
    assert_eq!((found.servers.len(), found.warnings.len()), (2, 2));
    let found = search("rain radar").await.unwrap().servers;
    assert_eq!(
        found.iter().map(|server| &server.id).collect::<Vec<_>>(),
        ["b/rain"]
    );
    assert!(search("radar").await.unwrap().servers.is_empty());
    assert_fails(search(" ").await, "1 to 8 words");
    assert_fails(search("snow").await, "https://index.example cannot be read");
}
