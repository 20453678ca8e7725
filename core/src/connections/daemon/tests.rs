//! Callers and a daemon in one process, on fake servers.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::*;
use crate::base::sync::Guarded;
use crate::connections::{Caller, Observer, RuntimeEvent};
use crate::ports::{ActivityQuery, ActivityStore, Credentials, Ports, Reply};
use crate::testing::{
    FakeHost, FakeServer, MemoryActivityStore, World, assert_fails, object, options, pass,
};
use crate::{RawObject, Runtime};

struct Setup {
    world: World,
    daemon: Daemon,
    server: Arc<Guarded<FakeServer>>,
}

impl Setup {
    async fn new(entry: Value) -> Self {
        let world = World::with_servers(json!({"s": entry}));
        let server = world.servers.add("x", &["do"]);
        let daemon = world.mcp().daemon().await.unwrap();
        tokio::spawn(daemon.run());
        Self {
            world,
            daemon,
            server,
        }
    }

    async fn caller(&self) -> Runtime {
        self.caller_with(&[]).await
    }

    /// A caller that has these variables, and the daemon none of them.
    async fn caller_with(&self, variables: &[(&str, &str)]) -> Runtime {
        let host = FakeHost::default();
        for (name, value) in variables {
            host.set_variable(name, value);
        }
        self.caller_on(Arc::new(host)).await
    }

    async fn caller_on(&self, host: Arc<FakeHost>) -> Runtime {
        let ports = Ports {
            host,
            daemon: Some(Arc::new(self.daemon.clone())),
            ..self.world.ports()
        };
        let mcp = OpenClawMcp::new(ports);
        mcp.runtime(options(json!({}))).await.unwrap()
    }

    /// A caller whose client has this root.
    async fn caller_in(&self, root: &'static str) -> (Runtime, Arc<Client>) {
        let runtime = self.caller().await;
        *runtime.context().capabilities.lock() = object(json!({"roots": {}}));
        let client = Client::observing(root, &runtime);
        (runtime, client)
    }

    fn processes(&self) -> usize {
        self.server.lock().clients().len()
    }

    fn starts(&self) -> usize {
        self.server.lock().starts
    }

    fn save(&self, entry: Value) {
        let config = json!({"mcp": {"servers": {"s": entry}}});
        self.world.config.replace(config);
    }
}

async fn call(runtime: &Runtime, arguments: Value) -> Result<Value> {
    let result = runtime
        .call_tool("s", "do", object(arguments), None)
        .await?;
    Ok(result.to_value()["structuredContent"].take())
}

/// A client that gives its name to every question, and remembers what it hears.
struct Client {
    name: &'static str,
    heard: Guarded<Vec<String>>,
}

impl Client {
    fn named(name: &'static str) -> Arc<Self> {
        let heard = Guarded::default();
        Arc::new(Self { name, heard })
    }

    fn observing(name: &'static str, runtime: &Runtime) -> Arc<Self> {
        let client = Self::named(name);
        *runtime.context().observer.lock() = Some(client.clone());
        client
    }

    async fn call(self: &Arc<Self>, runtime: &Runtime, arguments: Value) -> Value {
        let caller = Caller {
            listener: Some(self.clone()),
            capabilities: Some(Arc::new(object(json!({"elicitation": {}, "roots": {}})))),
            ..Caller::default()
        };
        let params = RawObject::of(&json!({"name": "do", "arguments": arguments}));
        let upstream = runtime.upstream("s").unwrap();
        let result = upstream.result_of("tools/call", params, &caller).await;
        result.unwrap().to_value()["structuredContent"].take()
    }
}

#[async_trait]
impl Listener for Client {
    fn notified(&self, method: &str, _params: RawObject) {
        self.heard.lock().push(method.into());
    }

    async fn asked(&self, _method: &str, _params: RawObject) -> Reply {
        Ok(json!({"name": self.name, "roots": [self.name]}).into())
    }
}

#[async_trait]
impl Observer for Client {
    fn on_event(&self, event: RuntimeEvent<'_>) {
        if let RuntimeEvent::Notification { method, params, .. } = event {
            self.notified(method, params);
        }
    }

    async fn asked(&self, _server: &str, method: &str, params: RawObject) -> Reply {
        Listener::asked(self, method, params).await
    }
}

#[tokio::test(start_paused = true)]
async fn callers_share_a_process_only_with_the_same_values() {
    let setup = Setup::new(json!({"command": "x", "env": {"WHO": "${ACCOUNT}"}})).await;
    setup.server.lock().start_ms = 500;
    let first = setup.caller_with(&[("ACCOUNT", "work")]).await;
    let second = setup
        .caller_with(&[("ACCOUNT", "work"), ("PATH", "/run-2")])
        .await;
    let (one, two) = tokio::join!(call(&first, json!({})), call(&second, json!({})));
    one.and(two).unwrap();
    first.close().await;
    second.close().await;
    assert_eq!((setup.starts(), setup.processes()), (1, 1));

    let other = setup.caller_with(&[("ACCOUNT", "home")]).await;
    call(&other, json!({})).await.unwrap();
    assert_eq!(setup.processes(), 2);
    let declared = setup.server.lock().clients()[0].capabilities.clone();
    assert!(declared.contains_key("sampling") && declared.contains_key("roots"));
}

#[tokio::test(start_paused = true)]
async fn each_client_gets_its_own_question_and_its_wait_is_no_timeout() {
    let setup = Setup::new(json!({"command": "x", "requestTimeoutMs": 1500})).await;
    let (first, second) = (setup.caller().await, setup.caller().await);
    let (ann, bob) = (Client::named("a"), Client::named("b"));
    let script = json!({"ms": 1000, "ask": "Who?"});
    let (one, two) = tokio::join!(ann.call(&first, script.clone()), bob.call(&second, script));
    assert_eq!(one["answer"]["name"], "a");
    assert_eq!(two["answer"]["name"], "b");
    assert_fails(call(&first, json!({"ms": 2000})).await, "within 1.5 s");
}

#[tokio::test(start_paused = true)]
async fn a_server_that_asks_for_roots_runs_once_for_each_set() {
    for (sharing, processes) in [("auto", 2), ("always", 1)] {
        let setup = Setup::new(json!({"command": "x", "openclawMcp": {"share": sharing}})).await;
        let (first, starter) = setup.caller_in("a").await;
        first.catalog().await;
        let process = setup.server.lock().clients().remove(0).listener;
        let roots = process.asked("roots/list", RawObject::default()).await;
        assert_eq!(roots.unwrap().to_value(), json!({"roots": ["a"]}));

        starter.call(&first, json!({})).await;
        for (root, processes) in [("a", 1), ("b", processes)] {
            let (caller, client) = setup.caller_in(root).await;
            client.call(&caller, json!({})).await;
            assert_eq!(setup.processes(), processes, "{sharing}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn after_its_first_call_a_caller_lists_the_tools_of_its_own_roots() {
    let setup = Setup::new(json!({"command": "x"})).await;
    let (first, _) = setup.caller_in("a").await;
    first.catalog().await;
    let process = setup.server.lock().clients().remove(0).listener;
    let roots = process.asked("roots/list", RawObject::default()).await;
    roots.unwrap();
    let (second, client) = setup.caller_in("b").await;
    assert_eq!(second.catalog().await.tools.len(), 1);
    assert_eq!(setup.processes(), 1);

    // Only the process that starts from now on lists this.
    let extra = json!({"name": "extra", "inputSchema": {"type": "object"}});
    setup.server.lock().tools.push(extra);
    client.call(&second, json!({})).await;
    assert_eq!(second.catalog().await.tools.len(), 2);
    assert_eq!(first.catalog().await.tools.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn updates_reach_subscribers_and_logs_only_a_sole_client() {
    let setup = Setup::new(json!({"command": "x"})).await;
    for method in ["resources/subscribe", "resources/unsubscribe"] {
        setup.server.lock().answers.insert(method, json!({}));
    }
    let notify = |method: &str| setup.server.lock().notify(method, json!({"uri": "a://b"}));
    let first = setup.caller().await;
    let subscriber = Client::observing("a", &first);
    let upstream = first.upstream("s").unwrap();
    let caller = Caller::default();
    let roots = upstream.subscriber_roots(&caller).await;
    let subscribed = upstream.subscribe("a://b", &roots, &caller).await;
    subscribed.unwrap().unwrap();
    notify("notifications/message");

    let second = setup.caller().await;
    let other = Client::observing("b", &second);
    second.catalog().await;
    notify("notifications/message");
    notify("notifications/resources/updated");
    let other_resource = json!({"uri": "a://bc"});
    setup
        .server
        .lock()
        .notify("notifications/resources/updated", other_resource);
    let expected = ["notifications/message", "notifications/resources/updated"];
    assert_eq!(*subscriber.heard.lock(), expected);
    assert!(other.heard.lock().is_empty());

    first.close().await;
    pass(10).await;
    assert_eq!(
        setup.server.lock().methods.last(),
        Some(&"resources/unsubscribe")
    );
}

#[tokio::test(start_paused = true)]
async fn after_a_crash_no_call_is_repeated_and_each_caller_lists_again() {
    let setup = Setup::new(json!({"command": "x"})).await;
    let (first, second) = (setup.caller().await, setup.caller().await);
    second.catalog().await;
    assert_fails(call(&first, json!({"crash": true})).await, "It crashed.");
    let status = setup.daemon.status().await.remove(0);
    assert_eq!(status.state, SharedServerState::Failed);
    assert_eq!(status.last_error.unwrap(), "It crashed.");

    setup.server.lock().tools[0]["description"] = "New.".into();
    call(&first, json!({})).await.unwrap();
    call(&second, json!({})).await.unwrap();
    assert_eq!(
        second.inspect_tool("s", "do").await.unwrap().description,
        "New."
    );
    assert_eq!(setup.server.lock().calls.len(), 3);
    assert_eq!(setup.starts(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_failed_start_is_not_held_against_the_next_caller() {
    let setup = Setup::new(json!({"command": "x"})).await;
    setup.server.lock().is_down = true;
    assert_fails(call(&setup.caller().await, json!({})).await, "It is down.");
    setup.server.lock().is_down = false;
    call(&setup.caller().await, json!({})).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn an_idle_server_stops_and_comes_back_for_a_client_that_stayed() {
    let setup = Setup::new(json!({"command": "x"})).await;
    let caller = setup.caller().await;
    call(&caller, json!({})).await.unwrap();
    pass(29 * 60_000).await;
    assert_eq!(setup.processes(), 1);
    pass(2 * 60_000).await;
    assert_eq!(setup.processes(), 0);
    call(&caller, json!({})).await.unwrap();
    assert_eq!(setup.server.lock().calls, ["do", "do"]);
}

#[tokio::test(start_paused = true)]
async fn only_an_edit_of_the_connection_stops_a_process() {
    let setup = Setup::new(json!({"command": "x"})).await;
    let caller = setup.caller().await;
    call(&caller, json!({})).await.unwrap();
    setup.save(json!({"command": "x", "requestTimeoutMs": 100}));
    caller.reload().await.unwrap();
    assert_fails(call(&caller, json!({"ms": 200})).await, "within 0.1 s");
    assert_eq!(setup.starts(), 1);

    setup.save(json!({"command": "x", "enabled": false}));
    pass(5000).await;
    assert_eq!(setup.processes(), 1);
    caller.close().await;
    pass(5000).await;
    assert_eq!(setup.processes(), 0);
}

#[tokio::test(start_paused = true)]
async fn the_last_server_stops_when_it_is_removed() {
    let setup = Setup::new(json!({"command": "x"})).await;
    let caller = setup.caller().await;
    call(&caller, json!({})).await.unwrap();
    caller.close().await;
    setup.world.config.replace(json!({}));
    pass(1000).await;
    assert_eq!(setup.processes(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_process_gives_way_when_one_of_its_stored_values_changes() {
    let setup = Setup::new(json!({"command": "x", "env": {"KEY": "${KEY}"}})).await;
    let call_after_saving = async |text| {
        let host = &setup.world.host;
        host.set_file("/home/user/.openclaw/.env", text);
        pass(1000).await;
        let caller = setup.caller_on(host.clone()).await;
        call(&caller, json!({})).await.unwrap();
        caller.close().await;
        (setup.starts(), setup.processes())
    };
    assert_eq!(call_after_saving("KEY=one").await, (1, 1));
    assert_eq!(call_after_saving("KEY=one\nOTHER=1").await, (1, 1));
    // An editor may empty the file while it saves.
    setup.world.host.set_file("/home/user/.openclaw/.env", "");
    pass(3000).await;
    assert_eq!(call_after_saving("KEY=one").await, (1, 1));
    assert_eq!(call_after_saving("KEY=two").await, (2, 1));
}

#[tokio::test(start_paused = true)]
async fn past_the_limit_an_unused_process_gives_way() {
    let setup = Setup::new(json!({"command": "x", "env": {"WHO": "${ACCOUNT}"}})).await;
    let mut callers = Vec::new();
    for number in 0..MAX_GROUPS_PER_SERVER {
        let caller = setup.caller_with(&[("ACCOUNT", &number.to_string())]).await;
        call(&caller, json!({})).await.unwrap();
        callers.push(caller);
    }
    let late = async || call(&setup.caller_with(&[("ACCOUNT", "late")]).await, json!({})).await;
    assert_fails(late().await, "which is the limit");
    callers[3].close().await;
    late().await.unwrap();
    pass(10).await;
    assert_eq!(setup.processes(), MAX_GROUPS_PER_SERVER);
}

#[tokio::test(start_paused = true)]
async fn a_pin_blocks_a_tool_that_changes_in_a_shared_process() {
    let setup = Setup::new(json!({"command": "x"})).await;
    let mcp = setup.world.mcp();
    let pinning = options(json!({"pin": true}));
    mcp.change_guards("s", &pinning).await.unwrap();
    let first = setup.caller().await;
    call(&first, json!({})).await.unwrap();

    setup.server.lock().tools[0]["description"] = "Other.".into();
    assert_fails(call(&first, json!({})).await, "is blocked");
    assert_fails(call(&setup.caller().await, json!({})).await, "is blocked");
    assert_eq!(setup.server.lock().calls, ["do"]);
    assert_eq!(setup.processes(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_held_call_does_not_reach_the_daemon() {
    let guard = json!({"guard": {"ask": ["do"]}});
    let setup = Setup::new(json!({"command": "x", "openclawMcp": guard})).await;
    let outcome = call(&setup.caller().await, json!({})).await;
    assert_fails(outcome, "nobody answered in two minutes");
    assert_eq!(setup.processes(), 1);
    assert!(setup.server.lock().calls.is_empty());
}

#[tokio::test(start_paused = true)]
async fn another_login_gets_another_session() {
    let url = "https://s.example";
    let setup = Setup::new(json!({"url": url, "auth": "oauth"})).await;
    let world = &setup.world;
    let server = world.servers.add(url, &["do"]);
    // Logging out creates the record.
    world.mcp().logout("s", None).await.unwrap();
    for (access, refresh, sessions) in [("a-1", "a", 1), ("a-2", "a", 1), ("b-1", "b", 2)] {
        let tokens =
            json!({"access_token": access, "refresh_token": refresh, "token_type": "Bearer"});
        for record in world.credentials.records.lock().values_mut() {
            *record = Credentials(object(json!({"tokens": tokens})));
        }
        call(&setup.caller().await, json!({})).await.unwrap();
        assert_eq!(server.lock().starts, sessions, "{access}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_caller_leaves_its_last_records_to_a_daemon_that_can_write_them() {
    for is_failing in [false, true] {
        let setup = Setup::new(json!({"command": "x"})).await;
        let daemons_store = &setup.world.activity;
        *daemons_store.waiting.lock() = Some(Vec::new());
        *daemons_store.is_failing.lock() = is_failing;
        let own_store = Arc::new(MemoryActivityStore::default());
        *own_store.waiting.lock() = Some(Vec::new());
        let mcp = OpenClawMcp::new(Ports {
            activity: Some(own_store.clone()),
            daemon: Some(Arc::new(setup.daemon.clone())),
            ..setup.world.ports()
        });
        let runtime = mcp
            .runtime(options(json!({"clientName": "call"})))
            .await
            .unwrap();
        call(&runtime, json!({})).await.unwrap();
        runtime.close().await;

        let all = ActivityQuery::default();
        let written_by_daemon = async || daemons_store.records(&all).await.unwrap().len();
        assert_eq!(written_by_daemon().await, 0);
        let written_by_caller = mcp.activity(&all).await.unwrap().len();
        let expected = if is_failing { (1, 0) } else { (0, 1) };
        assert_eq!((written_by_caller, written_by_daemon().await), expected);
    }
}
