//! The Gateway and its secret are found as OpenClaw finds them.

use serde_json::{Value, json};

use crate::ports::GatewayEndpoint;
use crate::testing::{World, assert_fails, options};

fn world_with(gateway: Value) -> World {
    let world = World::default();
    world.config.replace(json!({"gateway": gateway}));
    world.host.set_variable("NAMED", "named");
    world
}

fn world_with_remote_gateway() -> World {
    world_with(json!({
        "mode": "remote",
        "remote": {"url": "https://far.example", "token": "remote"},
        "auth": {"token": "local"},
    }))
}

async fn endpoint(world: &World, given: Value) -> GatewayEndpoint {
    let mcp = world.mcp();
    let given = options(given);
    mcp.gateway_endpoint(&given, Vec::new()).await.unwrap()
}

#[tokio::test]
async fn a_local_gateway_has_its_port_and_token_in_the_config() {
    let world = world_with(json!({"auth": {"token": "${NAMED}"}}));
    let found = endpoint(&world, json!({})).await;
    assert_eq!(found.url.expose(), "ws://127.0.0.1:18789/");
    assert_eq!(found.token.unwrap().expose(), "named");

    let reference = json!({"source": "env", "id": "NAMED"});
    let world = world_with(json!({"port": 1, "auth": {"token": reference}}));
    let found = endpoint(&world, json!({})).await;
    assert_eq!(found.url.expose(), "ws://127.0.0.1:1/");
    assert_eq!(found.token.unwrap().expose(), "named");
}

#[tokio::test]
async fn a_remote_gateway_gets_its_own_token() {
    let found = endpoint(&world_with_remote_gateway(), json!({})).await;
    assert_eq!(found.url.expose(), "wss://far.example/");
    assert_eq!(found.token.unwrap().expose(), "remote");
}

#[tokio::test]
async fn a_url_from_elsewhere_gets_no_token_of_the_config() {
    let world = world_with_remote_gateway();
    let host = &world.host;
    host.set_variable("OPENCLAW_GATEWAY_URL", "wss://env.example");
    let found = endpoint(&world, json!({})).await;
    assert_eq!(found.url.expose(), "wss://env.example/");
    assert_eq!(found.token, None);

    let found = endpoint(&world, json!({"url": "wss://given.example"})).await;
    assert_eq!(found.url.expose(), "wss://given.example/");
    assert_eq!(found.token, None);
}

#[tokio::test]
async fn a_reference_that_does_not_resolve_is_named() {
    let world = world_with(json!({"auth": {"token": "${UNSET}"}}));
    assert_fails(
        world.mcp().bridge(options(json!({}))).await,
        "gateway.auth.token cannot be resolved: the variable UNSET is not set.",
    );
}

#[tokio::test]
async fn a_public_host_needs_tls() {
    let given = options(json!({"url": "ws://far.example"}));
    assert_fails(World::default().mcp().bridge(given).await, "in the clear");
}
