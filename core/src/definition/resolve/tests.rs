//! Tests of how a definition becomes a server that is ready to use.

use serde_json::{Value, json};

use super::*;
use crate::Secret;
use crate::testing::World;

async fn resolve(entry: Value) -> Result<ResolvedServer> {
    let world = World::with_servers(json!({ "s": entry }));
    world.host.set_variable("API_TOKEN", "v-s3cret");
    world.host.set_variable("DIR", "/opt");
    world.mcp().config().await?.server("s").await
}

#[tokio::test]
async fn a_command_wins_over_a_url_and_shows_no_secret() {
    let entry = json!({
        "command": "srv",
        "args": ["${DIR}", "${API_TOKEN}", "--pin", "1"],
        "cwd": "w",
        "url": "http://h",
    });
    let server = resolve(entry).await.unwrap();
    assert_eq!(
        (server.transport(), server.launch.as_str()),
        (Some(Transport::Stdio), "srv /opt *** --pin *** (cwd=w)")
    );
    assert!(!format!("{server:?}").contains("s3cret"));
}

#[tokio::test]
async fn unsafe_variables_are_dropped_by_name() {
    let server =
        resolve(json!({"command": "x", "env": {"node_options": "${UNSET}", "LD_X": "1", "N": 1}}))
            .await
            .unwrap();
    let Endpoint::Stdio(stdio) = server.connectable().unwrap() else {
        panic!("not stdio")
    };
    assert_eq!(stdio.env, [("N".to_owned(), Secret::new("1"))]);
    assert_eq!(stdio.dropped_env, ["node_options", "LD_X"]);
}

#[tokio::test]
async fn a_placeholder_is_never_sent() {
    for placeholder in ["${UNSET}", "${env:API_TOKEN}", "${api_token}"] {
        let headers = json!({"Authorization": format!("Bearer {placeholder}")});
        let server = resolve(json!({"url": "http://h", "headers": headers}))
            .await
            .unwrap();
        assert!(
            server
                .connectable()
                .unwrap_err()
                .message()
                .contains(placeholder)
        );
        let ignored = resolve(json!({"url": "http://h", "headers": headers, "auth": "oauth"}))
            .await
            .unwrap();
        assert!(ignored.connectable().is_ok() && ignored.http().unwrap().headers.is_empty());
    }
    assert_eq!(
        resolve(json!({"url": "${UNSET}"}))
            .await
            .unwrap()
            .unresolved,
        ["${UNSET}"]
    );
    assert!(
        resolve(json!({"command": "sh", "args": ["-c", "echo ${x} $${UNSET}"]}))
            .await
            .unwrap()
            .connectable()
            .is_ok()
    );
}

#[tokio::test]
async fn scrubbing_hides_what_the_server_echoes() {
    let headers = json!({"Authorization": "Bearer h-s3cret", "X-Plain": "p-s3cret-1", "X-N": 1});
    let server = resolve(json!({"url": "http://h/?sig=q-s3cret", "headers": headers}))
        .await
        .unwrap();
    assert_eq!(
        server.scrub("1: h-s3cret p-s3cret-1 q-s3cret password=other"),
        "1: *** *** *** password=***"
    );
}

#[tokio::test]
async fn timeouts_have_defaults_a_ceiling_and_retired_spellings() {
    let millis = |server: ResolvedServer| {
        (
            server.request_timeout.as_millis(),
            server.connection_timeout.as_millis(),
        )
    };
    assert_eq!(millis(resolve(json!({})).await.unwrap()), (60_000, 30_000));
    assert_eq!(
        millis(
            resolve(json!({"requestTimeoutMs": 1e12, "connectTimeout": 1.5}))
                .await
                .unwrap()
        ),
        (2_147_000_000, 1500)
    );
}

#[tokio::test]
async fn each_breach_of_the_schema_has_its_dotted_path() {
    for (entry, path) in [
        (json!([]), ""),
        (json!({"enabled": "true"}), ".enabled"),
        (json!({"args": ["a", 1]}), ".args.1"),
        (json!({"env": {"K": {"source": "env"}}}), ".env.K"),
        (json!({"url": "ftp://h"}), ".url"),
        (
            json!({"url": "http://h", "transport": "stdio"}),
            ".transport",
        ),
        (json!({"requestTimeoutMs": 0}), ".requestTimeoutMs"),
        (json!({"timeout": "5"}), ".timeout"),
        (json!({"disabled": true}), ".disabled"),
        (json!({"oauth": {"clientId": "x"}}), ".oauth"),
        (
            json!({"oauth": {"clientMetadataUrl": "https://h/"}}),
            ".oauth.clientMetadataUrl",
        ),
        (
            json!({"url": "http://h", "oauth": {"identity": "per-requester"}}),
            ".oauth.identity",
        ),
        (
            json!({"toolFilter": {"include": []}}),
            ".toolFilter.include",
        ),
        (
            json!({"codex": {"agents": ["main", " "]}}),
            ".codex.agents.1",
        ),
    ] {
        let error = resolve(entry).await.unwrap_err();
        assert_eq!(
            error
                .issues()
                .iter()
                .map(|issue| issue.path.clone())
                .collect::<Vec<_>>(),
            [format!("mcp.servers.s{path}")]
        );
    }
}

#[tokio::test]
async fn a_process_inherits_the_network_variables_and_nothing_unrelated() {
    let world = World::with_servers(json!({"s": {"command": "x", "env": {"NO_PROXY": "own"}}}));
    for name in ["https_proxy", "HTTPS_PROXY", "no_proxy", "UV_NATIVE_TLS"] {
        world.host.set_variable(name, "1");
    }
    for name in [
        "MY_TOKEN",
        "NODE_TLS_REJECT_UNAUTHORIZED",
        "GIT_SSL_NO_VERIFY",
    ] {
        world.host.set_variable(name, "0");
    }
    world.host.set_variable("GIT_SSL_CAINFO", "ca.pem");
    let server = world
        .mcp()
        .config()
        .await
        .unwrap()
        .server("s")
        .await
        .unwrap();
    let inherited: Vec<String> = server
        .stdio()
        .unwrap()
        .inherited_env
        .iter()
        .map(|(name, value)| format!("{name}={}", value.expose()))
        .collect();
    assert_eq!(
        inherited,
        [
            "PATH=/bin",
            "GIT_SSL_CAINFO=/project/ca.pem",
            "HTTPS_PROXY=1",
            "UV_NATIVE_TLS=1",
            "https_proxy=1"
        ]
    );
}

#[tokio::test]
async fn the_password_of_a_proxy_is_hidden_in_every_spelling() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    world
        .host
        .set_variable("https_proxy", "user:pa%40ss/word@proxy.example:3128");
    world
        .host
        .set_variable("ALL_PROXY", "socks5://only-a-token@proxy.example");
    let config = world.mcp().config().await.unwrap();
    let server = config.server("s").await.unwrap();
    for form in [
        "pa%40ss/word",
        "pa@ss/word",
        "dXNlcjpwYUBzcy93b3Jk",
        "only-a-token",
    ] {
        assert_eq!(server.scrub(form), "***");
    }
}

#[tokio::test]
async fn each_line_of_a_secret_is_hidden_by_itself() {
    let env = json!({"LICENSE": "first-s3cret\r\n  second-s3cret\n"});
    let server = resolve(json!({"command": "x", "env": env})).await.unwrap();
    assert_eq!(server.scrub("at second-s3cret"), "at ***");
}
