//! Tests of `status` and `doctor`, against the in-memory fakes.

use serde_json::{Value, json};
use tokio::time::Instant;

use crate::testing::{World, options};

const DOTENV: &str = "/home/user/.openclaw/.env";

async fn findings(world: &World) -> String {
    let report = world.mcp().doctor(&Default::default()).await.unwrap();
    report
        .servers
        .iter()
        .flat_map(|server| &server.issues)
        .map(|issue| issue.message.clone())
        .collect()
}

#[tokio::test]
async fn doctor_names_each_kind_of_fault_and_no_correct_reference() {
    for (entry, expected) in [
        (
            json!({"url": "http://h", "headers": {"Authorization": "Bearer ${SET}"}}),
            "",
        ),
        (
            json!({"url": "http://h", "headers": {"Authorization": "Bearer ${UNSET}"}}),
            "needs ${UNSET}",
        ),
        (
            json!({"command": "srv", "env": {"API_TOKEN": "literal"}}),
            "env.API_TOKEN holds a literal secret",
        ),
        (
            json!({"command": "srv", "env": {"NODE_OPTIONS": "x"}}),
            "drops NODE_OPTIONS",
        ),
        (json!({"command": "srv --port 1"}), "a whole command line"),
        (
            json!({"command": "srv", "transport": "sse"}),
            "ignores transport",
        ),
        (json!({"command": "srv", "cwd": "/none"}), "not a directory"),
        (json!({"Command": "srv"}), "spelt \"command\""),
        (json!({"url": "http://h", "auth": "oauth"}), "not logged in"),
    ] {
        let world = World::with_servers(json!({"s": entry}));
        world.host.set_file("/bin/srv", "#!");
        world.host.set_variable("SET", "value");
        let found = findings(&world).await;
        assert!(found.contains(expected), "{entry}: {found}");
        assert_eq!(found.is_empty(), expected.is_empty(), "{entry}: {found}");
    }
}

#[tokio::test]
async fn fix_rewrites_keys_and_moves_secrets_without_changing_what_is_sent() {
    let world = World::with_servers(json!({"s": {
        "type": "http",
        "URL": "http://h/?key=q-s3cret",
        "timeout": 2,
        "headers": {"Authorization": "Bearer h's3cret"},
    }}));
    world.host.set_file(DOTENV, "# mine\r\nMCP_S_URL=taken");
    let mcp = world.mcp();
    let fix = options(json!({"fix": true, "moveSecrets": true}));
    assert!(mcp.doctor(&fix).await.unwrap().ok);

    let mended = json!({
        "headers": {"Authorization": "Bearer ${MCP_S_AUTHORIZATION}"},
        "url": "http://h/?key=${MCP_S_URL_2}",
        "transport": "streamable-http",
        "requestTimeoutMs": 2000,
    });
    assert_eq!(world.saved()["s"], mended);
    let dotenv = world.host.file(DOTENV).unwrap();
    assert!(dotenv.starts_with("# mine\r\nMCP_S_URL=taken\r\n"));

    let config = mcp.config().await.unwrap();
    let server = config.server("s").await.unwrap();
    let http = server.http().unwrap();
    let (_, authorization) = &http.headers[0];
    assert_eq!(http.url.expose(), "http://h/?key=q-s3cret");
    assert_eq!(authorization.expose(), "Bearer h's3cret");

    let second_run = mcp.doctor(&fix).await.unwrap();
    assert!(second_run.fixed.is_empty(), "{:?}", second_run.fixed);
}

#[tokio::test(start_paused = true)]
async fn servers_are_probed_side_by_side_and_closed() {
    let servers: Value = (0..12)
        .map(|n| (format!("s{n}"), json!({"command": "slow"})))
        .collect();
    let world = World::with_servers(servers);
    let server = world.servers.add("slow", &["t"]);
    server.lock().start_ms = 2000;
    let started = Instant::now();
    assert_eq!(world.mcp().probe(None).await.unwrap().tools.len(), 12);
    assert_eq!(started.elapsed().as_secs(), 2);
    assert_eq!(server.lock().clients().len(), 0);
}

#[tokio::test]
async fn status_and_doctor_start_nothing() {
    let world = World::with_servers(json!({"s": {"command": "srv"}}));
    let server = world.servers.add("srv", &[]);
    assert!(world.mcp().status().await.unwrap().servers[0].ok);
    assert!(findings(&world).await.contains("not an executable file"));
    assert_eq!(server.lock().starts, 0);
}
