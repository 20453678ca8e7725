//! Tests that nothing of one client reaches another.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{TestClient, TestProxy, fields};
use crate::RawObject;
use crate::base::sync::Guarded;
use crate::mcp::{LogLevel, Reply, RpcError};
use crate::ports::Listener;
use crate::testing::{FakeServer, World, definition, object, pass};

async fn one_server() -> (Arc<Guarded<FakeServer>>, TestProxy) {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let server = world.servers.add("x", &["t"]);
    (server, TestProxy::start(&world).await)
}

/// Makes a request as the server's connection with this number.
async fn ask_as(
    server: &Guarded<FakeServer>,
    connection: usize,
    method: &str,
    params: Value,
) -> Value {
    let listener = server.lock().clients().remove(connection).listener;
    let reply = listener.asked(method, RawObject::of(&params)).await;
    reply.unwrap().to_value()
}

struct FixedRoots {
    uri: &'static str,
}

#[async_trait]
impl Listener for FixedRoots {
    fn notified(&self, _method: &str, _params: RawObject) {}

    async fn asked(&self, _method: &str, _params: RawObject) -> Reply {
        Ok(roots(self.uri).into())
    }
}

fn roots(uri: &str) -> Value {
    json!({"roots": [{"uri": uri}]})
}

fn client_in(proxy: &TestProxy, uri: &'static str) -> TestClient {
    let mut client = proxy.client();
    client.served.capabilities = Arc::new(object(json!({"roots": {}})));
    client.served.listener = Arc::new(FixedRoots { uri });
    client
}

#[tokio::test(start_paused = true)]
async fn two_clients_that_are_asked_at_once_each_get_their_own_question() {
    let (_, proxy) = one_server().await;
    let first = proxy.client();
    let second = proxy.client();
    tokio::join!(
        first.call("s__t", json!({"ms": 100, "ask": "First?"})),
        second.call("s__t", json!({"ms": 100, "ask": "Second?"})),
    );
    assert_eq!(first.inbox.take(), [json!({"message": "First?"})]);
    assert_eq!(second.inbox.take(), [json!({"message": "Second?"})]);
}

#[tokio::test(start_paused = true)]
async fn each_set_of_roots_gets_one_instance() {
    let (server, proxy) = one_server().await;
    let first = client_in(&proxy, "file:///first");
    let ask_during_call = async {
        pass(100).await;
        ask_as(&server, 0, "roots/list", json!({})).await
    };
    let (_, told) = tokio::join!(first.call("s__t", json!({"ms": 500})), ask_during_call);
    assert_eq!(told, roots("file:///first"));

    for uri in ["file:///second", "file:///first", "file:///second"] {
        client_in(&proxy, uri).call("s__t", json!({})).await;
    }
    proxy.client().call("s__t", json!({})).await;
    assert_eq!(server.lock().starts, 3);
    let expected = [
        roots("file:///first"),
        roots("file:///second"),
        json!({"roots": []}),
    ];
    for (connection, expected) in expected.into_iter().enumerate() {
        assert_eq!(
            ask_as(&server, connection, "roots/list", json!({})).await,
            expected
        );
    }

    proxy.proxy.runtime.close().await;
    assert!(server.lock().clients().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_log_message_that_may_be_about_another_clients_call_is_dropped() {
    let (server, proxy) = one_server().await;
    let mut listening = proxy.client();
    let mut other = proxy.client();
    listening.served.capabilities = Arc::default();
    other.served.capabilities = Arc::default();
    let log = |text: &str| {
        server
            .lock()
            .notify("notifications/message", json!({"data": text}))
    };
    let meanwhile = async {
        pass(100).await;
        log("own");
        other.call("s__t", json!({})).await;
        pass(10_000).await;
        log("late");
    };
    tokio::join!(listening.call("s__t", json!({"ms": 20_000})), meanwhile);
    assert_eq!(listening.inbox.take(), [json!({"data": "own"})]);
}

#[tokio::test(start_paused = true)]
async fn right_after_another_clients_call_only_a_client_that_asked_for_logs_waits_for_its_own() {
    for (level, expected) in [
        (Some(LogLevel::Info), vec![json!({"data": "own"})]),
        (None, vec![]),
    ] {
        let (server, proxy) = one_server().await;
        let mut listening = proxy.client();
        listening.served.log_level = level;
        proxy.client().call("s__t", json!({})).await;
        let log = |text: &str| {
            let message = json!({"data": text});
            server.lock().notify("notifications/message", message);
        };
        let meanwhile = async {
            pass(900).await;
            log("late");
            pass(300).await;
            log("own");
        };
        tokio::join!(listening.call("s__t", json!({"ms": 2000})), meanwhile);
        assert_eq!(listening.inbox.take(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_completion_goes_to_the_client_that_was_sent_to_the_page() {
    let (server, proxy) = one_server().await;
    let asked = proxy.client();
    let other = proxy.client();
    let params = json!({"elicitationId": "one"});
    let ask = async {
        pass(100).await;
        ask_as(&server, 0, "elicitation/create", params.clone()).await;
    };
    tokio::join!(asked.call("s__t", json!({"ms": 500})), ask);
    assert_eq!(asked.inbox.take().len(), 1);

    pass(60_000).await;
    let complete = async {
        pass(100).await;
        server
            .lock()
            .notify("notifications/elicitation/complete", params.clone());
    };
    tokio::join!(other.call("s__t", json!({"ms": 500})), complete);
    assert_eq!(asked.inbox.take(), [params]);
    assert!(other.inbox.take().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_link_is_read_from_the_server_that_gave_it() {
    let world = World::with_servers(json!({"a": {"command": "a"}, "b": {"command": "b"}}));
    for name in ["a", "b"] {
        let link = json!({"type": "resource_link", "uri": "run://1", "name": "run"});
        world.servers.add(name, &[]).lock().answers = [
            ("prompts/list", json!({"prompts": [{"name": "p"}]})),
            ("prompts/get", json!({"messages": [{"content": link}]})),
            ("resources/read", json!({"from": name})),
        ]
        .into();
    }
    let client = TestProxy::start(&world).await.client();
    for (server, expected_uri) in [("b", "run://1"), ("a", "openclaw-mcp://a/run://1")] {
        let params = json!({"name": format!("{server}__p")});
        let prompt = client.request("prompts/get", params).await;
        assert_eq!(prompt["messages"][0]["content"]["uri"], expected_uri);
        assert_eq!(client.reader_of(expected_uri).await, server);
    }
}

#[tokio::test(start_paused = true)]
async fn a_question_waits_for_another_clients_long_call_to_end() {
    let entry = json!({"command": "x", "supportsParallelToolCalls": true});
    let world = World::with_servers(json!({"s": entry}));
    world.servers.add("x", &["t"]);
    let proxy = TestProxy::start(&world).await;
    let first = proxy.client();
    let second = proxy.client();
    tokio::join!(
        first.call("s__t", json!({"ms": 45_000})),
        second.call("s__t", json!({"ms": 100, "ask": "Late?"})),
    );
    assert_eq!(second.inbox.take(), [json!({"message": "Late?"})]);

    // From now on the clients take turns, in spite of the setting.
    tokio::join!(
        first.call("s__t", json!({"ms": 100, "ask": "First?"})),
        second.call("s__t", json!({"ms": 100, "ask": "Second?"})),
    );
    assert_eq!(first.inbox.take(), [json!({"message": "First?"})]);
    assert_eq!(second.inbox.take(), [json!({"message": "Second?"})]);
}

#[tokio::test(start_paused = true)]
async fn a_tool_that_has_asked_before_waits_until_its_question_can_be_told_apart() {
    let (_, proxy) = one_server().await;
    let first = proxy.client();
    let second = proxy.client();
    first.call("s__t", json!({"ask": "Known?"})).await;
    first.inbox.take();

    tokio::join!(
        first.call("s__t", json!({"ms": 40_000, "ask": "First?"})),
        second.call("s__t", json!({"ms": 100, "ask": "Second?"})),
    );
    assert_eq!(first.inbox.take(), [json!({"message": "First?"})]);
    assert_eq!(second.inbox.take(), [json!({"message": "Second?"})]);

    first.call_and_cancel("s__t").await;
    second.call("s__t", json!({"ask": "After?"})).await;
    assert_eq!(second.inbox.take(), [json!({"message": "After?"})]);
}

#[tokio::test(start_paused = true)]
async fn a_subscription_is_at_the_instance_with_its_clients_roots_also_after_an_edit() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let server = world.servers.add("x", &["t"]);
    server.lock().answers = [("resources/subscribe", json!({}))].into();
    let proxy = TestProxy::start(&world).await;
    proxy.client().tools().await;
    ask_as(&server, 0, "roots/list", json!({})).await;
    let client = client_in(&proxy, "file:///own");
    let subscribing = proxy.proxy.subscribe(&client.served, "notes://all");
    let _subscription = subscribing.await.unwrap();

    let roots_that_are_heard_of = async || {
        let mut heard = Vec::new();
        let connections = server.lock().clients();
        for (index, connection) in connections.into_iter().enumerate() {
            proxy.events.take();
            let params = RawObject::default().with("uri", &"notes://all");
            connection
                .listener
                .notified("notifications/resources/updated", params);
            if !proxy.events.take().is_empty() {
                heard.push(ask_as(&server, index, "roots/list", json!({})).await);
            }
        }
        heard
    };
    assert_eq!(roots_that_are_heard_of().await, [roots("file:///own")]);

    let edited = definition(json!({"command": "x", "args": ["new"]}));
    world.mcp().set("s", edited).await.unwrap();
    pass(5000).await;
    assert_eq!(server.lock().starts, 3);
    assert_eq!(roots_that_are_heard_of().await, [roots("file:///own")]);
}

/// Has the server's first connection ask for roots during a call of this client.
async fn ask_for_roots_of(client: &TestClient, server: &Guarded<FakeServer>) {
    let ask_during_call = async {
        pass(100).await;
        ask_as(server, 0, "roots/list", json!({})).await
    };
    tokio::join!(client.call("s__t", json!({"ms": 500})), ask_during_call);
}

#[tokio::test(start_paused = true)]
async fn each_client_lists_and_calls_the_tools_of_its_own_roots() {
    let (server, proxy) = one_server().await;
    let first = client_in(&proxy, "file:///first");
    let second = client_in(&proxy, "file:///second");
    ask_for_roots_of(&first, &server).await;
    server.lock().has_tool_for_roots = true;
    server
        .lock()
        .notify("notifications/tools/list_changed", json!({}));

    let result = second.call("s__second", json!({})).await;
    assert_eq!(result["structuredContent"]["tool"], "second");
    assert_eq!(fields(&first.tools().await, "name"), ["s__first", "s__t"]);
    assert_eq!(fields(&second.tools().await, "name"), ["s__second", "s__t"]);
    let unknown = first.call("s__second", json!({})).await;
    assert_eq!(unknown, RpcError::INVALID_PARAMS);
}

#[tokio::test(start_paused = true)]
async fn a_subscription_moves_when_its_instance_gets_another_clients_roots() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let server = world.servers.add("x", &["t"]);
    server.lock().answers = [("resources/subscribe", json!({}))].into();
    let proxy = TestProxy::start(&world).await;
    let early = client_in(&proxy, "file:///early");
    let subscribing = proxy.proxy.subscribe(&early.served, "file:///");
    let subscription = subscribing.await.unwrap();
    let is_heard = |connection: usize| {
        proxy.events.take();
        let listener = server.lock().clients().remove(connection).listener;
        let params = RawObject::default().with("uri", &"file:///a");
        listener.notified("notifications/resources/updated", params);
        !proxy.events.take().is_empty()
    };
    let count = |wanted| {
        let methods = &server.lock().methods;
        methods.iter().filter(|method| **method == wanted).count()
    };
    assert!(is_heard(0));

    ask_for_roots_of(&client_in(&proxy, "file:///other"), &server).await;
    assert!(!is_heard(0));
    pass(1000).await;
    assert!(is_heard(1));
    let told = ask_as(&server, 1, "roots/list", json!({})).await;
    assert_eq!(told, roots("file:///early"));
    assert!(count("resources/subscribe") > 1);
    assert_eq!(count("resources/unsubscribe"), 1);

    drop(subscription);
    pass(1000).await;
    assert_eq!(count("resources/unsubscribe"), 2);
}

#[tokio::test(start_paused = true)]
async fn one_clients_log_level_changes_nothing_for_a_client_without_one() {
    let (server, proxy) = one_server().await;
    let mut choosing = proxy.client();
    for level in [LogLevel::Error, LogLevel::Debug] {
        choosing.served.log_level = Some(level);
        choosing.call("s__t", json!({})).await;
    }
    assert_eq!(server.lock().log_levels, [LogLevel::Info, LogLevel::Debug]);

    let levels_heard_by = async |client: &TestClient| {
        pass(2000).await;
        let log_during_call = async {
            pass(100).await;
            for level in ["debug", "info"] {
                let params = json!({"level": level});
                server.lock().notify("notifications/message", params);
            }
        };
        tokio::join!(client.call("s__t", json!({"ms": 500})), log_during_call);
        fields(&json!(client.inbox.take()), "level")
    };
    assert_eq!(levels_heard_by(&proxy.client()).await, ["info"]);
    assert_eq!(levels_heard_by(&choosing).await, ["debug", "info"]);
}

#[tokio::test(start_paused = true)]
async fn a_link_does_not_take_a_uri_from_a_server_that_nobody_has_listed() {
    let world = World::with_servers(json!({"a": {"command": "a"}, "b": {"command": "b"}}));
    let template = json!({"uriTemplate": "run://{id}", "name": "run"});
    let owner = world.servers.add("a", &["t"]);
    owner.lock().answers = [
        ("resources/list", json!({"resources": []})),
        (
            "resources/templates/list",
            json!({"resourceTemplates": [template]}),
        ),
        ("resources/read", json!({"from": "a"})),
    ]
    .into();
    let link = json!({"type": "resource_link", "uri": "run://1", "name": "run"});
    world.servers.add("b", &[]).lock().answers = [
        ("prompts/list", json!({"prompts": [{"name": "p"}]})),
        ("prompts/get", json!({"messages": [{"content": link}]})),
        ("resources/read", json!({"from": "b"})),
    ]
    .into();
    let client = TestProxy::start(&world).await.client();
    client.tools().await;

    let prompt = client.request("prompts/get", json!({"name": "b__p"})).await;
    let linked = prompt["messages"][0]["content"]["uri"].as_str().unwrap();
    assert_eq!(client.reader_of(linked).await, "b");
    assert_eq!(client.reader_of("run://1").await, "a");

    // A server that does not answer holds the link up only briefly.
    owner.lock().answer_ms = 60_000;
    let client = TestProxy::start(&world).await.client();
    client.call("a__t", json!({})).await;
    let started = tokio::time::Instant::now();
    client.request("prompts/get", json!({"name": "b__p"})).await;
    assert!(started.elapsed().as_millis() < 1000);
}
