//! Tests of the proxy against fake servers.

mod app_tools;
mod isolation;
mod stored_lists;
mod usable_lists;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::subscriptions::ExposedUpdate;
use super::{Proxy, ProxyEvents, ProxyOptions, ServedClient};
use crate::RawObject;
use crate::base::sync::Guarded;
use crate::mcp::{Reply, RpcError};
use crate::ports::Listener;
use crate::serve::CallRecord;
use crate::testing::{World, object, pass};

/// Keeps a proxy's events, or a client's messages. It answers a question with the question.
#[derive(Default)]
struct Inbox {
    messages: Guarded<Vec<Value>>,
}

impl Inbox {
    fn push(&self, message: Value) {
        self.messages.lock().push(message);
    }

    fn take(&self) -> Vec<Value> {
        std::mem::take(&mut self.messages.lock())
    }
}

impl ProxyEvents for Inbox {
    fn list_changed(&self, list: &str) {
        self.push(list.into());
    }

    fn resource_updated(&self, _update: &ExposedUpdate, params: RawObject) {
        self.push(json!(params));
    }

    fn sole_client(&self) -> Option<Arc<dyn Listener>> {
        None
    }

    fn warning(&self, _text: &str) {}

    fn tool_called(&self, record: CallRecord) {
        let tenths = record.duration_ms / 100;
        self.push(json!([record.server, record.tool, tenths, record.outcome]));
    }
}

#[async_trait]
impl Listener for Inbox {
    fn notified(&self, _method: &str, params: RawObject) {
        self.push(json!(params));
    }

    async fn asked(&self, _method: &str, params: RawObject) -> Reply {
        self.push(json!(params));
        Ok(json!(params).into())
    }
}

/// A shared proxy that is running.
struct TestProxy {
    proxy: Arc<Proxy>,
    events: Arc<Inbox>,
}

/// One client of a [`TestProxy`].
struct TestClient {
    proxy: Arc<Proxy>,
    served: ServedClient,
    inbox: Arc<Inbox>,
}

impl TestProxy {
    async fn start(world: &World) -> Self {
        Self::start_with(world, ProxyOptions::default()).await
    }

    async fn start_with(world: &World, mut options: ProxyOptions) -> Self {
        options.is_shared = true;
        let events = Arc::new(Inbox::default());
        let proxy = Proxy::new(&world.mcp(), options, events.clone()).await;
        let proxy = proxy.unwrap();
        let background = proxy.clone();
        tokio::spawn(async move { background.run().await });
        pass(1).await;
        Self { proxy, events }
    }

    /// A new client that can be asked for input.
    fn client(&self) -> TestClient {
        let inbox = Arc::new(Inbox::default());
        let served = ServedClient {
            id: ServedClient::new_id(),
            name: "test".into(),
            capabilities: Arc::new(object(json!({"elicitation": {}}))),
            log_level: None,
            is_stateless: false,
            listener: inbox.clone(),
        };
        TestClient {
            proxy: self.proxy.clone(),
            served,
            inbox,
        }
    }
}

impl TestClient {
    /// The result, or the code of the error.
    async fn request(&self, method: &str, params: Value) -> Value {
        let params = RawObject::of(&params);
        match self.proxy.handle(&self.served, method, params).await {
            Ok(result) => result.to_value(),
            Err(error) => error.code.into(),
        }
    }

    async fn call(&self, name: &str, arguments: Value) -> Value {
        let params = json!({"name": name, "arguments": arguments});
        self.request("tools/call", params).await
    }

    /// Starts a long call, and cancels it after 200 ms.
    async fn call_and_cancel(&self, name: &str) {
        let call = self.call(name, json!({"ms": 900}));
        let outcome = tokio::time::timeout(Duration::from_millis(200), call).await;
        assert!(outcome.is_err());
    }

    async fn tools(&self) -> Value {
        self.request("tools/list", json!({})).await["tools"].take()
    }

    async fn resource_uris(&self) -> Vec<Value> {
        let listed = self.request("resources/list", json!({})).await;
        fields(&listed["resources"], "uri")
    }

    /// The name of the server that answers a read.
    async fn reader_of(&self, uri: &str) -> Value {
        self.request("resources/read", json!({"uri": uri})).await["from"].take()
    }
}

/// One field of each item.
fn fields(items: &Value, key: &str) -> Vec<Value> {
    let items = items.as_array().unwrap();
    items.iter().map(|item| item[key].clone()).collect()
}

#[tokio::test(start_paused = true)]
async fn names_do_not_depend_on_who_is_first_and_a_late_server_is_announced() {
    let world = World::with_servers(json!({
        "a.b": {"command": "late"},
        "a:b": {"command": "early"},
    }));
    world.servers.add("late", &["t"]).lock().start_ms = 20_000;
    world.servers.add("early", &["t"]).lock().tools[0]["x-vendor"] = json!([1]);
    let proxy = TestProxy::start(&world).await;
    let client = proxy.client();
    let early = json!({"name": "a-b-2__t", "inputSchema": {"type": "object"}, "x-vendor": [1]});
    assert_eq!(client.tools().await, json!([early]));

    pass(20_000).await;
    assert_eq!(proxy.events.take(), ["tools", "prompts", "resources"]);
    let names = fields(&client.tools().await, "name");
    assert_eq!(names, ["a-b__t", "a-b-2__t"]);

    world.mcp().unset("a.b").await.unwrap();
    pass(1000).await;
    assert_eq!(client.tools().await, json!([early]));
}

#[tokio::test(start_paused = true)]
async fn progress_and_questions_reach_their_own_client_alone() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    world.servers.add("x", &["t"]);
    let proxy = TestProxy::start(&world).await;
    let first = proxy.client();
    let second = proxy.client();
    let meta = json!({"progressToken": "same"});
    let params = |arguments| json!({"name": "s__t", "arguments": arguments, "_meta": meta});

    tokio::join!(
        first.request("tools/call", params(json!({"ms": 100, "ask": "Sure?"}))),
        second.request("tools/call", params(json!({"ms": 200, "steps": 1}))),
    );
    assert_eq!(first.inbox.take(), [json!({"message": "Sure?"})]);
    let progress = json!({"progressToken": "same", "progress": 1});
    assert_eq!(second.inbox.take(), [progress]);
}

#[tokio::test(start_paused = true)]
async fn a_uri_that_two_servers_have_stays_reachable_on_both() {
    let world = World::with_servers(json!({"a": {"command": "a"}, "b": {"command": "b"}}));
    let [_, second] = ["a", "b"].map(|name| {
        let server = world.servers.add(name, &[]);
        let listed = json!({"resources": [{"uri": "file:///x", "name": "x"}]});
        server.lock().answers = [
            ("resources/list", listed),
            ("resources/read", json!({"from": name})),
            ("resources/subscribe", json!({})),
        ]
        .into();
        server
    });
    let proxy = TestProxy::start(&world).await;
    let client = proxy.client();
    let alias = "openclaw-mcp://b/file:///x";
    assert_eq!(client.resource_uris().await, ["file:///x", alias]);
    assert_eq!(client.reader_of("file:///x").await, "a");
    assert_eq!(client.reader_of(alias).await, "b");

    // A new subscription right after the end of one must not be undone at the server.
    drop(
        proxy
            .proxy
            .subscribe(&proxy.client().served, alias)
            .await
            .unwrap(),
    );
    let _subscription = proxy
        .proxy
        .subscribe(&proxy.client().served, alias)
        .await
        .unwrap();
    pass(10).await;
    assert_eq!(second.lock().methods.last(), Some(&"resources/subscribe"));

    let updated = "notifications/resources/updated";
    second.lock().notify(updated, json!({"uri": "file:///x"}));
    assert_eq!(proxy.events.take(), [json!({"uri": alias})]);
}

#[tokio::test(start_paused = true)]
async fn every_call_is_recorded_with_its_outcome() {
    let world = World::with_servers(json!({"s": {"command": "x", "requestTimeoutMs": 1000}}));
    world.servers.add("x", &["t"]);
    let options = ProxyOptions {
        record_calls: true,
        ..ProxyOptions::default()
    };
    let proxy = TestProxy::start_with(&world, options).await;
    let client = proxy.client();

    client.call("s__t", json!({"ms": 300})).await;
    client.call("s__t", json!({"fail": true})).await;
    let timed_out = client.call("s__t", json!({"ms": 5000})).await;
    assert_eq!(timed_out["isError"], true);
    let unknown = client.call("s__none", json!({})).await;
    assert_eq!(unknown, RpcError::INVALID_PARAMS);
    client.call_and_cancel("s__t").await;

    let expected = json!([
        ["s", "t", 3, "ok"],
        ["s", "t", 0, "tool-error"],
        ["s", "t", 10, "timeout"],
        [null, "s__none", 0, "error"],
        ["s", "t", 2, "cancelled"],
    ]);
    assert_eq!(json!(proxy.events.take()), expected);
}

#[tokio::test(start_paused = true)]
async fn on_demand_a_search_ranks_five_hundred_tools() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let fillers: Vec<String> = (0..498).map(|n| format!("list_item_{n}")).collect();
    let mut names: Vec<&str> = fillers.iter().map(String::as_str).collect();
    names.extend(["listIssues", "close_issue"]);
    world.servers.add("x", &names);
    let options = ProxyOptions {
        on_demand: true,
        ..ProxyOptions::default()
    };
    let client = TestProxy::start_with(&world, options).await.client();
    assert_eq!(fields(&client.tools().await, "name").len(), 3);

    let query = json!({"query": "list issue", "limit": 2});
    let found = client.call("search_tools", query).await;
    let names = fields(&found["structuredContent"]["tools"], "name");
    assert_eq!(names, ["s__listIssues", "s__close_issue"]);

    let quoted = json!({"name": "s__close_issue", "arguments": "{\"n\": 1}"});
    let called = client.call("call_tool", quoted).await;
    assert_eq!(called["structuredContent"]["arguments"], json!({"n": 1}));
}

#[tokio::test(start_paused = true)]
async fn a_question_of_a_cancelled_call_does_not_go_to_the_next_client() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let server = world.servers.add("x", &["t"]);
    let proxy = TestProxy::start(&world).await;
    proxy.client().call_and_cancel("s__t").await;

    let next = proxy.client();
    let late_question = async {
        pass(5000).await;
        let listener = server.lock().clients().remove(0).listener;
        let question = listener.asked("elicitation/create", RawObject::default());
        question.await
    };
    let (answer, _) = tokio::join!(late_question, next.call("s__t", json!({"ms": 30_000})));
    assert!(answer.is_err());
    assert!(next.inbox.take().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_slow_list_joins_later_and_a_template_is_matched_whole() {
    let world = World::with_servers(json!({"a": {"command": "a"}, "b": {"command": "b"}}));
    for (name, answer_ms) in [("a", 6000), ("b", 0)] {
        let server = world.servers.add(name, &[]);
        let template = json!({"uriTemplate": format!("db://{{id}}/{name}"), "name": name});
        let listed = json!({"resourceTemplates": [template]});
        server.lock().answer_ms = answer_ms;
        server.lock().answers = [
            ("resources/templates/list", listed),
            ("resources/read", json!({"from": name})),
        ]
        .into();
    }
    let proxy = TestProxy::start(&world).await;
    let client = proxy.client();
    let template_names = async || {
        let listed = client.request("resources/templates/list", json!({})).await;
        fields(&listed["resourceTemplates"], "name")
    };
    assert_eq!(template_names().await, ["b"]);

    pass(2000).await;
    assert_eq!(proxy.events.take(), ["resources"]);
    assert_eq!(template_names().await, ["a", "b"]);
    assert_eq!(client.reader_of("db://1/a").await, "a");
}
