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
        assert!(
            found.contains(expected) && found.is_empty() == expected.is_empty(),
            "{entry}: {found}"
        );
    }
}

#[tokio::test]
async fn fix_rewrites_keys_and_moves_secrets_without_changing_what_is_sent() {
    let entry = json!({"type": "http", "URL": "http://h/?key=q-s3cret", "timeout": 2, "headers": {"Authorization": "Bearer h's3cret"}});
    let world = World::with_servers(json!({"s": entry}));
    world.host.set_file(DOTENV, "# mine\r\nMCP_S_URL=taken");
    let fix = async || {
        world
            .mcp()
            .doctor(&options(json!({"fix": true, "moveSecrets": true})))
            .await
            .unwrap()
    };
    assert!(fix().await.ok);

    let headers = json!({"Authorization": "Bearer ${MCP_S_AUTHORIZATION}"});
    let mended = json!({"headers": headers, "url": "http://h/?key=${MCP_S_URL_2}", "transport": "streamable-http", "requestTimeoutMs": 2000});
    assert_eq!(world.saved()["s"], mended);
    assert!(
        world
            .host
            .file(DOTENV)
            .unwrap()
            .starts_with("# mine\r\nMCP_S_URL=taken\r\n")
    );
    let server = world
        .mcp()
        .config()
        .await
        .unwrap()
        .server("s")
        .await
        .unwrap();
    let http = server.http().unwrap();
    assert_eq!(
        (http.url.expose(), http.headers[0].1.expose()),
        ("http://h/?key=q-s3cret", "Bearer h's3cret")
    );
    assert_eq!(fix().await.fixed, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn servers_are_probed_side_by_side_and_closed() {
    let world = World::with_servers(
        (0..12)
            .map(|n| (format!("s{n}"), json!({"command": "slow"})))
            .collect::<Value>(),
    );
    let (server, started) = (world.servers.add("slow", &["t"]), Instant::now());
    server.lock().start_ms = 2000;
    assert_eq!(world.mcp().probe(None).await.unwrap().tools.len(), 12);
    assert_eq!(
        (started.elapsed().as_secs(), server.lock().clients().len()),
        (2, 0)
    );
}

#[tokio::test]
async fn status_and_doctor_start_nothing() {
    let world = World::with_servers(json!({"s": {"command": "srv"}}));
    let server = world.servers.add("srv", &[]);
    assert!(world.mcp().status().await.unwrap().servers[0].ok);
    assert!(findings(&world).await.contains("not an executable file"));
    assert_eq!(server.lock().starts, 0);
}
