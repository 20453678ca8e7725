//! Tests of stored secrets, and of the servers that need them.

use serde_json::{Value, json};

use super::*;
use crate::Runtime;
use crate::testing::{FakeCommand, World, assert_fails, object, options, pass};

const DOTENV: &str = "/home/user/.openclaw/.env";

/// The servers `a` and `b` need `${TOKEN}` from the command `vault`, and `plain` does not.
async fn world_with_vault(ms: u64, output: Option<&str>) -> World {
    let remote = json!({"url": "https://docs.example/${TOKEN}", "connectionTimeoutMs": 9000});
    let world = World::with_servers(json!({"a": remote, "b": remote, "plain": {"command": "x"}}));
    world.servers.add("x", &["do"]);
    world.servers.add("https://docs.example/first", &["do"]);
    world.servers.add("https://docs.example/second", &["do"]);
    set_vault(&world, ms, output);
    let words = ["vault".to_owned(), "--token=hunter2".to_owned()];
    let mcp = world.mcp();
    mcp.set_secret_command("TOKEN", &words).await.unwrap();
    world
}

fn set_vault(world: &World, ms: u64, output: Option<&str>) {
    let output = output.map(Into::into);
    world.host.set_command("vault", FakeCommand { ms, output });
}

async fn runtime(world: &World) -> Runtime {
    world.mcp().runtime(options(json!({}))).await.unwrap()
}

/// The address at which the server was reached.
async fn call(runtime: &Runtime, server: &str) -> Result<Value> {
    let tool = format!("{server}__do");
    let result = runtime.call(&tool, object(json!({})), None).await?;
    Ok(result.to_value()["structuredContent"]["server"].take())
}

#[tokio::test]
async fn a_value_and_a_command_replace_each_other() {
    let world = world_with_vault(0, None).await;
    let mcp = world.mcp();
    let listed = json!([{
        "name": "TOKEN",
        "kind": "command",
        "command": "vault '--token=***'",
        "servers": ["a", "b"],
    }]);
    assert_eq!(json!(mcp.list_secrets().await.unwrap().secrets), listed);

    let saved = mcp.set_secret("TOKEN", &Secret::new("a #1")).await.unwrap();
    assert!(saved.warnings.is_empty());
    assert_eq!(world.host.file(DOTENV).unwrap(), "TOKEN='a #1'\n");

    let words = ["./vault".to_owned()];
    let saved = mcp.set_secret_command("TOKEN", &words).await.unwrap();
    assert!(saved.warnings[0].contains("OpenClaw itself cannot resolve"));
    assert!(saved.warnings[1].contains("not found"));
    assert!(!world.host.file(DOTENV).unwrap().contains("a #1"));

    let removed = mcp.unset_secret("TOKEN").await.unwrap();
    assert_eq!(removed.warnings[0], "\"a\" still needs ${TOKEN}.");
    assert_eq!(world.host.file(DOTENV).unwrap(), "");
    assert_fails(mcp.unset_secret("TOKEN").await, "no secret named TOKEN");
    assert_eq!(world.host.command_runs(), 0);
}

#[tokio::test]
async fn bad_names_and_values_are_refused() {
    let world = World::default();
    let long = "x".repeat(MAX_SECRET_BYTES + 1);
    for (name, value, reason) in [
        ("lower", "x", "capitals"),
        ("A=secret", "x", "capitals"),
        ("OPENCLAW_MCP_SECRET_A_COMMAND", "x", "another secret"),
        ("A", " ", "empty"),
        ("A", "a\0", "not text"),
        ("A", &long, "64 KiB"),
    ] {
        let outcome = world.mcp().set_secret(name, &Secret::new(value)).await;
        assert_fails(outcome, reason);
    }
    assert_eq!(world.host.file(DOTENV), None);
}

#[tokio::test(start_paused = true)]
async fn the_environment_wins_over_a_command_and_a_project_cannot_bring_one() {
    let world = world_with_vault(0, Some("first")).await;
    let line = world.host.file(DOTENV).unwrap();
    world.host.set_file("/project/.env", &line);
    world.host.set_file(DOTENV, "");
    assert_fails(call(&runtime(&world).await, "a").await, "no value is set");

    world.host.set_file(DOTENV, &line);
    world.host.set_variable("TOKEN", "second");
    let address = call(&runtime(&world).await, "a").await.unwrap();
    assert_eq!(address, "https://docs.example/second");
    assert_eq!(world.host.command_runs(), 0);

    let value = Secret::new("first");
    let saved = world.mcp().set_secret("TOKEN", &value).await.unwrap();
    assert!(saved.warnings[0].contains("that wins"));
}

#[tokio::test(start_paused = true)]
async fn servers_that_connect_together_share_a_run_and_later_ones_do_not() {
    let world = world_with_vault(100, Some("\u{feff}first\r\n")).await;
    let runtime = runtime(&world).await;
    let (a, b) = tokio::join!(call(&runtime, "a"), call(&runtime, "b"));
    assert_eq!([a.unwrap(), b.unwrap()], ["https://docs.example/first"; 2]);
    assert_eq!(world.host.command_runs(), 1);

    set_vault(&world, 0, Some("second"));
    runtime.reload().await.unwrap();
    let address = call(&runtime, "a").await.unwrap();
    assert_eq!(address, "https://docs.example/first");
    runtime.restart().await.unwrap();
    let address = call(&runtime, "a").await.unwrap();
    assert_eq!(address, "https://docs.example/second");
}

#[tokio::test(start_paused = true)]
async fn a_hung_command_holds_up_only_its_servers_and_no_failure_is_remembered() {
    let world = world_with_vault(u32::MAX.into(), Some("first")).await;
    let runtime = runtime(&world).await;
    let other = async {
        pass(1).await;
        let started = tokio::time::Instant::now();
        call(&runtime, "plain").await.unwrap();
        assert_eq!(started.elapsed().as_secs(), 0);
    };
    let (hung, ()) = tokio::join!(call(&runtime, "a"), other);
    assert_fails(hung, "did not end within 9 s");

    set_vault(&world, 0, None);
    assert_fails(call(&runtime, "a").await, "command for ${TOKEN} failed");
    set_vault(&world, 0, Some("\n"));
    assert_fails(call(&runtime, "a").await, "printed nothing");
    set_vault(&world, 0, Some("first"));
    call(&runtime, "a").await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn reports_run_no_command() {
    let world = world_with_vault(0, Some("first")).await;
    let mcp = world.mcp();
    mcp.list(None, crate::Secrets::Revealed).await.unwrap();
    let report = json!(mcp.doctor(&options(json!({}))).await.unwrap()).to_string();
    assert!(
        report.contains("OpenClaw itself cannot resolve"),
        "{report}"
    );
    assert!(!report.contains("no value is set"), "{report}");
    assert_eq!(world.host.command_runs(), 0);
}

#[tokio::test(start_paused = true)]
async fn an_output_is_never_stored_with_a_login() {
    let world = world_with_vault(0, Some("first")).await;
    let entry = json!({"url": "https://docs.example/${TOKEN}", "auth": "oauth"});
    let document = json!({"mcp": {"servers": {"a": entry}}});
    world.config.replace(document);
    let login = world.mcp().begin_login("a", &Default::default()).await;
    assert_fails(login, "stored with the login");
    assert_eq!(world.host.command_runs(), 0);
}

#[tokio::test(start_paused = true)]
async fn doctor_looks_for_no_file_whose_path_needs_an_output() {
    let world = world_with_vault(0, Some("first")).await;
    let url = "https://docs.example";
    for (entry, is_sound) in [
        (json!({"command": "${TOKEN}/server"}), true),
        (json!({"command": "./server", "cwd": "${TOKEN}"}), true),
        (json!({"command": "x", "env": {"PATH": "${TOKEN}"}}), true),
        (
            json!({"url": url, "clientCert": "${TOKEN}", "clientKey": "${TOKEN}"}),
            true,
        ),
        (json!({"command": "${TOKEN}", "cwd": "/none"}), false),
        (json!({"command": "none", "args": ["${TOKEN}"]}), false),
    ] {
        let document = json!({"mcp": {"servers": {"a": entry}}});
        world.config.replace(document);
        let report = world.mcp().doctor(&options(json!({}))).await.unwrap();
        assert_eq!(report.ok, is_sound, "{entry}: {}", json!(report));
    }
    assert_eq!(world.host.command_runs(), 0);
}

#[tokio::test]
async fn a_secret_with_a_plain_name_is_hidden_in_arguments() {
    let entry = json!({"command": "x", "args": ["${LICENCE}", "${FOLDER}"]});
    let world = World::with_servers(json!({"s": entry}));
    let mcp = world.mcp();
    for (name, value) in [("LICENCE", "plain-words"), ("FOLDER", "/srv/documents")] {
        let saved = mcp.set_secret(name, &Secret::new(value)).await.unwrap();
        assert!(saved.warnings[0].contains("does not say that it is a secret"));
    }
    let server = mcp.config().await.unwrap().server("s").await.unwrap();
    let printed = server.scrub("started with plain-words in /srv/documents");
    assert_eq!(printed, "started with *** in /srv/documents");
}
