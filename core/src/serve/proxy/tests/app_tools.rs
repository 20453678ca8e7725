//! Tests of the tools that a client gets for its MCP Apps.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{ProxyOptions, TestClient, TestProxy, fields};
use crate::connections::APPS_EXTENSION;
use crate::mcp::RpcError;
use crate::testing::{World, object, options};

/// A server whose tool `show` has an App, and whose other tools are meant for Apps or models.
fn add_server_with_app(world: &World, command: &str) {
    let server = world.servers.add(command, &["show", "poll", "chat"]);
    let ui_metadata = [
        json!({"resourceUri": "ui://app"}),
        json!({"visibility": ["app"]}),
        json!({"visibility": ["model"]}),
    ];
    for (tool, ui) in server.lock().tools.iter_mut().zip(ui_metadata) {
        tool["_meta"] = json!({"ui": ui});
    }
}

fn app_host(proxy: &TestProxy) -> TestClient {
    let mut client = proxy.client();
    let capabilities = json!({"extensions": {APPS_EXTENSION: {}}});
    client.served.capabilities = Arc::new(object(capabilities));
    client
}

async fn names(client: &TestClient) -> Value {
    json!(fields(&client.tools().await, "name"))
}

#[tokio::test(start_paused = true)]
async fn only_a_host_of_apps_reaches_tools_by_the_names_that_apps_call() {
    let world = World::with_servers(json!({"a": {"command": "a"}, "b": {"command": "b"}}));
    add_server_with_app(&world, "a");
    world.servers.add("b", &["poll"]);
    let proxy = TestProxy::start(&world).await;
    let host = app_host(&proxy);

    for name in ["poll", "show"] {
        let result = host.call(name, json!({})).await;
        assert_eq!(result["structuredContent"]["server"], "a");
        assert_eq!(result["structuredContent"]["tool"], name);
    }
    assert_eq!(host.call("chat", json!({})).await, RpcError::INVALID_PARAMS);
    let listed = json!(["a__chat", "a__show", "b__poll", "poll", "show"]);
    assert_eq!(names(&host).await, listed);
    assert_eq!(
        host.tools().await[4]["_meta"]["ui"],
        json!({"resourceUri": "ui://app", "visibility": ["app"]})
    );

    let other = proxy.client();
    assert_eq!(
        names(&other).await,
        json!(["a__chat", "a__show", "b__poll"])
    );
    assert_eq!(
        other.call("poll", json!({})).await,
        RpcError::INVALID_PARAMS
    );
}

#[tokio::test(start_paused = true)]
async fn without_prefixes_each_tool_is_listed_once() {
    let world = World::with_servers(json!({"a": {"command": "a"}}));
    add_server_with_app(&world, "a");
    let unprefixed = ProxyOptions {
        servers: vec!["a".into()],
        no_prefix: true,
        ..ProxyOptions::default()
    };
    let host = app_host(&TestProxy::start_with(&world, unprefixed).await);
    assert_eq!(names(&host).await, json!(["chat", "show", "poll"]));
    let result = host.call("poll", json!({})).await;
    assert_eq!(result["structuredContent"]["tool"], "poll");
}

#[tokio::test(start_paused = true)]
async fn a_name_that_two_servers_with_apps_have_reaches_neither() {
    let world = World::with_servers(json!({
        "a": {"command": "a"},
        "b": {"command": "b", "toolFilter": {"exclude": ["poll"]}},
    }));
    add_server_with_app(&world, "a");
    add_server_with_app(&world, "b");
    let host = app_host(&TestProxy::start(&world).await);
    let refusal = host.call("show", json!({})).await;
    assert_eq!(refusal["isError"], true);
    assert!(refusal.to_string().contains("Several servers"), "{refusal}");
    let unfiltered = host.call("poll", json!({})).await;
    assert_eq!(unfiltered["structuredContent"]["server"], "a");
}

#[tokio::test(start_paused = true)]
async fn the_call_of_an_app_passes_the_guards_and_a_model_on_demand_cannot_make_it() {
    let world = World::with_servers(json!({"a": {"command": "a"}}));
    add_server_with_app(&world, "a");
    let guards = options(json!({"ask": ["poll"]}));
    world.mcp().change_guards("a", &guards).await.unwrap();
    let host = app_host(&TestProxy::start(&world).await);
    let held = host.call("poll", json!({})).await;
    assert!(held.to_string().contains("nobody answered"), "{held}");

    let on_demand = ProxyOptions {
        on_demand: true,
        ..ProxyOptions::default()
    };
    let host = app_host(&TestProxy::start_with(&world, on_demand).await);
    let refusal = host.call("call_tool", json!({"name": "poll"})).await;
    assert!(refusal.to_string().contains("no tool named"), "{refusal}");
}
