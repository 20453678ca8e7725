//! Tests that clients get lists which are complete, and which they accept.

use std::sync::Arc;

use serde_json::json;

use super::{ProxyOptions, TestProxy, fields};
use crate::serve::proxy::handshake::without_unknown_extensions;
use crate::testing::{World, object, pass};

#[tokio::test(start_paused = true)]
async fn a_failed_list_keeps_its_items_and_its_recovery_is_announced() {
    let world = World::with_servers(json!({"a": {"command": "a"}, "b": {"command": "b"}}));
    let listed = |uri: &str| json!({"resources": [{"uri": uri, "name": "x"}]});
    let [first, _] = ["a", "b"].map(|name| {
        let server = world.servers.add(name, &[]);
        server.lock().answers = [("resources/list", listed("x:1"))].into();
        server
    });
    let proxy = TestProxy::start(&world).await;
    let client = proxy.client();
    let before = client.resource_uris().await;
    assert_eq!(before, ["x:1", "openclaw-mcp://b/x:1"]);

    first.lock().answers.insert("resources/list", json!({}));
    assert_eq!(client.resource_uris().await, before);
    pass(5000).await;
    assert!(proxy.events.take().is_empty());

    first.lock().answers.insert("resources/list", listed("x:2"));
    pass(5000).await;
    assert_eq!(proxy.events.take(), ["resources"]);
}

#[tokio::test(start_paused = true)]
async fn an_output_schema_is_offered_only_to_the_clients_that_accept_it() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let server = world.servers.add("x", &["a", "b", "c"]);
    let object = json!({"type": "object"});
    let array = json!({"type": "array"});
    server.lock().tools[0]["outputSchema"] = object.clone();
    server.lock().tools[1]["outputSchema"] = array.clone();
    server.lock().tools[2]["outputSchema"] = json!({"type": "object", "$ref": "#/missing"});
    let mut client = TestProxy::start(&world).await.client();

    let schemas = fields(&client.tools().await, "outputSchema");
    assert_eq!(json!(schemas), json!([object, null, null]));
    client.served.is_stateless = true;
    let schemas = fields(&client.tools().await, "outputSchema");
    assert_eq!(json!(schemas), json!([object, array, null]));
}

#[tokio::test(start_paused = true)]
async fn short_and_long_names_both_lead_to_their_tool_even_before_a_list() {
    let world = World::with_servers(json!({"a-long-server-name": {"command": "x"}}));
    let tools = ["list_reviews_closed", "list_reviews_open"];
    world.servers.add("x", &tools);
    let options = ProxyOptions {
        max_name_length: Some(20),
        ..ProxyOptions::default()
    };
    let listing = TestProxy::start_with(&world, options.clone())
        .await
        .client();
    let short_names = fields(&listing.tools().await, "name");
    assert_eq!(short_names.len(), 2);

    let restarted = TestProxy::start_with(&world, options).await.client();
    for (short_name, tool) in short_names.iter().zip(tools) {
        let short_name = short_name.as_str().unwrap();
        assert_eq!(short_name.len(), 20);
        for name in [short_name, &format!("a-long-server-name__{tool}")] {
            let result = restarted.call(name, json!({})).await;
            assert_eq!(result["structuredContent"]["tool"], tool);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_selected_server_that_is_disabled_or_gone_is_left_out_and_a_model_is_told_the_rest() {
    let world = World::with_servers(json!({
        "a": {"command": "x"},
        "b": {"command": "x", "enabled": false},
    }));
    world.servers.add("x", &["read", "write"]);
    let options = ProxyOptions {
        servers: ["a", "b", "gone"].map(String::from).into(),
        on_demand: true,
        ..ProxyOptions::default()
    };
    let client = TestProxy::start_with(&world, options).await.client();
    let instructions = client.proxy.instructions(&client.served).await.unwrap();
    let overview = "The servers:\n- a (tools: 2): read, write";
    assert!(instructions.ends_with(overview), "{instructions}");
}

#[test]
fn servers_are_told_only_of_the_extensions_that_the_proxy_carries() {
    let declared = json!({
        "roots": {},
        "tasks": {},
        "extensions": {"io.modelcontextprotocol/tasks": {}, "io.modelcontextprotocol/ui": {}},
    });
    let expected = json!({"roots": {}, "extensions": {"io.modelcontextprotocol/ui": {}}});
    let carried = without_unknown_extensions(&Arc::new(object(declared)));
    assert_eq!(*carried, object(expected));
}

#[tokio::test(start_paused = true)]
async fn a_listed_prompt_can_be_fetched_while_its_list_fails() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let server = world.servers.add("x", &[]);
    server.lock().answers = [
        ("prompts/list", json!({"prompts": [{"name": "p"}]})),
        ("prompts/get", json!({"messages": []})),
    ]
    .into();
    let client = TestProxy::start(&world).await.client();
    client.request("prompts/list", json!({})).await;

    server.lock().answers.insert("prompts/list", json!({}));
    let prompt = client.request("prompts/get", json!({"name": "s__p"})).await;
    assert_eq!(prompt, json!({"messages": []}));
}

#[tokio::test(start_paused = true)]
async fn a_server_that_answers_no_list_is_restarted() {
    let world = World::with_servers(json!({"s": {"command": "x", "requestTimeoutMs": 1000}}));
    let server = world.servers.add("x", &["t"]);
    server.lock().answers = [("prompts/list", json!({"prompts": []}))].into();
    server.lock().answer_ms = 60_000;
    let client = TestProxy::start(&world).await.client();
    for _ in 0..2 {
        client.request("prompts/get", json!({"name": "s__p"})).await;
    }
    pass(7000).await;
    client.call("s__t", json!({})).await;
    assert_eq!(server.lock().starts, 2);
}

#[tokio::test(start_paused = true)]
async fn an_output_schema_loses_the_id_by_which_a_client_could_take_it_for_another() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let server = world.servers.add("x", &["t"]);
    server.lock().tools[0]["outputSchema"] = json!({"$id": "result", "type": "object"});
    let tools = TestProxy::start(&world).await.client().tools().await;
    assert_eq!(tools[0]["outputSchema"], json!({"type": "object"}));
}
