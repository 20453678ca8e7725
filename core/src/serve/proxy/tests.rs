use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::*;
use crate::testing::World;
use crate::testing::{object, pass};

/// A host or a client that keeps all it hears, and answers a question with the question.
#[derive(Default)]
struct Ears(Guarded<Vec<Value>>);

impl Ears {
    fn heard(&self) -> Vec<Value> {
        std::mem::take(&mut self.0.lock())
    }
}

impl ProxyEvents for Ears {
    fn list_changed(&self, list: &str) {
        self.0.lock().push(list.into());
    }

    fn resource_updated(&self, params: RawObject) {
        self.0.lock().push(json!(params));
    }

    fn sole_client(&self) -> Option<Arc<dyn Listener>> {
        None
    }

    fn warning(&self, _text: &str) {}

    fn tool_called(&self, record: CallRecord) {
        self.0.lock().push(json!([
            record.server,
            record.tool,
            record.duration_ms / 100,
            record.outcome
        ]));
    }
}

#[async_trait]
impl Listener for Ears {
    fn notified(&self, _method: &str, params: RawObject) {
        self.0.lock().push(json!(params));
    }

    async fn asked(&self, _method: &str, params: RawObject) -> Reply {
        self.0.lock().push(json!(params));
        Ok(json!(params).into())
    }
}

async fn started(world: &World, on_demand: bool) -> (Arc<Proxy>, Arc<Ears>) {
    let (events, options) = (
        Arc::<Ears>::default(),
        ProxyOptions {
            on_demand,
            wait_ms: 5000,
            is_shared: true,
            record_calls: true,
            ..Default::default()
        },
    );
    let proxy = world.mcp().proxy(options, events.clone()).await.unwrap();
    let upkeep = proxy.clone();
    tokio::spawn(async move { upkeep.run().await });
    pass(1).await;
    (proxy, events)
}

fn client(ears: &Arc<Ears>) -> ServedClient {
    let (id, capabilities) = (
        ServedClient::new_id(),
        Arc::new(object(json!({"elicitation": {}}))),
    );
    ServedClient {
        id,
        name: "test".into(),
        capabilities,
        log_level: None,
        is_stateless: false,
        listener: ears.clone(),
    }
}

async fn ask(proxy: &Arc<Proxy>, method: &str, params: Value) -> Value {
    let reply = proxy
        .handle(&client(&Arc::default()), method, RawObject::of(&params))
        .await;
    reply.map_or_else(|refusal| refusal.code.into(), |result| result.to_value())
}

fn fields(items: &Value, key: &str) -> Vec<Value> {
    items
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item[key].clone())
        .collect()
}

#[tokio::test(start_paused = true)]
async fn names_do_not_depend_on_who_is_first_and_a_late_server_is_announced() {
    let world =
        World::with_servers(json!({"a.b": {"command": "late"}, "a:b": {"command": "early"}}));
    world.servers.add("late", &["t"]).lock().start_ms = 20_000;
    world.servers.add("early", &["t"]).lock().tools[0]["x-vendor"] = json!([1]);
    let (proxy, events) = started(&world, false).await;
    let early = json!({"name": "a-b-2__t", "inputSchema": {"type": "object"}, "x-vendor": [1]});
    assert_eq!(
        ask(&proxy, "tools/list", json!({})).await["tools"],
        json!([early])
    );
    pass(20_000).await;
    assert_eq!(events.heard(), ["tools", "prompts", "resources"]);
    assert_eq!(
        fields(&ask(&proxy, "tools/list", json!({})).await["tools"], "name"),
        ["a-b__t", "a-b-2__t"]
    );
    world.mcp().unset("a.b").await.unwrap();
    pass(1000).await;
    assert_eq!(
        ask(&proxy, "tools/list", json!({})).await["tools"],
        json!([early])
    );
}

#[tokio::test(start_paused = true)]
async fn progress_and_questions_reach_their_own_client_alone() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    world.servers.add("x", &["t"]);
    let (proxy, [first, second]) = (started(&world, false).await.0, <[Arc<Ears>; 2]>::default());
    let call = async |ears, arguments| {
        let params =
            json!({"name": "s__t", "arguments": arguments, "_meta": {"progressToken": "same"}});
        proxy
            .handle(&client(ears), "tools/call", RawObject::of(&params))
            .await
            .unwrap()
    };
    tokio::join!(
        call(&first, json!({"ms": 100, "ask": "Sure?"})),
        call(&second, json!({"ms": 200, "steps": 1}))
    );
    assert_eq!(first.heard(), [json!({"message": "Sure?"})]);
    assert_eq!(
        second.heard(),
        [json!({"progressToken": "same", "progress": 1})]
    );
}

#[tokio::test(start_paused = true)]
async fn a_uri_that_two_servers_have_stays_reachable_on_both() {
    let world = World::with_servers(json!({"a": {"command": "a"}, "b": {"command": "b"}}));
    let servers = ["a", "b"].map(|name| {
        let (server, listed) = (
            world.servers.add(name, &[]),
            json!({"resources": [{"uri": "file:///x"}]}),
        );
        server.lock().answers = [
            ("resources/list", listed),
            ("resources/read", json!({"from": name})),
            ("resources/subscribe", json!({})),
        ]
        .into();
        server
    });
    let ((proxy, events), alias) = (started(&world, false).await, "openclaw-mcp://b/file:///x");
    assert_eq!(
        fields(
            &ask(&proxy, "resources/list", json!({})).await["resources"],
            "uri"
        ),
        ["file:///x", alias]
    );
    for (uri, owner) in [("file:///x", "a"), (alias, "b")] {
        assert_eq!(
            ask(&proxy, "resources/read", json!({"uri": uri})).await["from"],
            owner
        );
    }
    drop(proxy.subscribe(alias).await.unwrap());
    let _following = proxy.subscribe(alias).await.unwrap();
    pass(10).await;
    assert_eq!(
        servers[1].lock().methods.last(),
        Some(&"resources/subscribe")
    );
    servers[1].lock().notify(
        "notifications/resources/updated",
        json!({"uri": "file:///x"}),
    );
    assert_eq!(events.heard(), [json!({"uri": alias})]);
}

#[tokio::test(start_paused = true)]
async fn every_call_is_recorded_with_its_outcome() {
    let world = World::with_servers(json!({"s": {"command": "x", "requestTimeoutMs": 1000}}));
    world.servers.add("x", &["t"]);
    let (proxy, events) = started(&world, false).await;
    let call = |name, arguments| {
        ask(
            &proxy,
            "tools/call",
            json!({"name": name, "arguments": arguments}),
        )
    };
    call("s__t", json!({"ms": 300})).await;
    call("s__t", json!({"fail": true})).await;
    assert_eq!(call("s__t", json!({"ms": 5000})).await["isError"], true);
    assert_eq!(call("s__none", json!({})).await, RpcError::INVALID_PARAMS);
    tokio::time::timeout(Duration::from_millis(200), call("s__t", json!({"ms": 900})))
        .await
        .unwrap_err();
    let expected = json!([
        ["s", "t", 3, "ok"],
        ["s", "t", 0, "tool-error"],
        ["s", "t", 10, "timeout"],
        [null, "s__none", 0, "error"],
        ["s", "t", 2, "cancelled"]
    ]);
    assert_eq!(json!(events.heard()), expected);
}

#[tokio::test(start_paused = true)]
async fn on_demand_a_search_ranks_five_hundred_tools() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let names: Vec<_> = (0..498)
        .map(|n| format!("list_item_{n}"))
        .chain(["listIssues".into(), "close_issue".into()])
        .collect();
    world
        .servers
        .add("x", &names.iter().map(String::as_str).collect::<Vec<_>>());
    let (proxy, _) = started(&world, true).await;
    assert_eq!(
        fields(&ask(&proxy, "tools/list", json!({})).await["tools"], "name").len(),
        3
    );
    let call = async |name, arguments| {
        ask(
            &proxy,
            "tools/call",
            json!({"name": name, "arguments": arguments}),
        )
        .await["structuredContent"]
            .take()
    };
    let found = call("search_tools", json!({"query": "list issue", "limit": 2})).await;
    assert_eq!(
        fields(&found["tools"], "name"),
        ["s__listIssues", "s__close_issue"]
    );
    assert_eq!(
        call(
            "call_tool",
            json!({"name": "s__close_issue", "arguments": "{\"n\": 1}"})
        )
        .await["arguments"],
        json!({"n": 1})
    );
}

#[tokio::test(start_paused = true)]
async fn a_question_of_a_cancelled_call_does_not_go_to_the_next_client() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let (server, proxy, next) = (
        world.servers.add("x", &["t"]),
        started(&world, false).await.0,
        Arc::<Ears>::default(),
    );
    let params = json!({"name": "s__t", "arguments": {"ms": 30_000}});
    tokio::time::timeout(
        Duration::from_millis(200),
        ask(&proxy, "tools/call", params.clone()),
    )
    .await
    .unwrap_err();
    let late_question = async {
        pass(5000).await;
        let listener = server.lock().clients().remove(0).listener;
        listener
            .asked("elicitation/create", RawObject::default())
            .await
    };
    let client = client(&next);
    assert!(
        tokio::join!(
            late_question,
            proxy.handle(&client, "tools/call", RawObject::of(&params))
        )
        .0
        .is_err()
    );
    assert!(next.heard().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_slow_list_joins_later_and_a_template_is_matched_whole() {
    let world = World::with_servers(json!({"a": {"command": "a"}, "b": {"command": "b"}}));
    for (name, answer_ms) in [("a", 6000), ("b", 0)] {
        let (server, templates) = (
            world.servers.add(name, &[]),
            json!([{"uriTemplate": format!("db://{{id}}/{name}")}]),
        );
        server.lock().answer_ms = answer_ms;
        server.lock().answers = [
            (
                "resources/templates/list",
                json!({"resourceTemplates": templates}),
            ),
            ("resources/read", json!({"from": name})),
        ]
        .into();
    }
    let (proxy, events) = started(&world, false).await;
    let count = async || {
        ask(&proxy, "resources/templates/list", json!({})).await["resourceTemplates"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(count().await, 1);
    pass(2000).await;
    assert_eq!(
        (events.heard(), count().await),
        (vec![json!("resources")], 2)
    );
    assert_eq!(
        ask(&proxy, "resources/read", json!({"uri": "db://1/a"})).await["from"],
        "a"
    );
}
