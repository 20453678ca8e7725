//! Tests of a runtime against fake servers.

mod handlers;
mod idle;
mod recovery;

use std::sync::Arc;

use futures::future::try_join_all;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{CallListener, Progress, Runtime};
use crate::Result;
use crate::base::sync::Guarded;
use crate::testing::{World, assert_fails, definition, object, options, pass};

async fn running(world: &World) -> Runtime {
    let options = options(json!({"catalogWaitMs": 5000}));
    let runtime = world.mcp().runtime(options).await.unwrap();
    let background = runtime.clone();
    tokio::spawn(async move { background.run().await });
    pass(1).await;
    runtime
}

async fn tool_names(runtime: &Runtime) -> Vec<String> {
    let catalog = runtime.catalog().await;
    catalog.tools.into_iter().map(|tool| tool.name).collect()
}

/// Calls a tool, and gives what the fake server saw.
async fn call(runtime: &Runtime, name: &str, arguments: Value) -> Result<Value> {
    let result = runtime.call(name, object(arguments), None).await?;
    Ok(result.to_value()["structuredContent"].take())
}

async fn save(world: &World, name: &str, entry: Value) {
    world.mcp().set(name, definition(entry)).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn what_the_catalog_hides_cannot_be_called() {
    let filter = json!({"exclude": ["del*", "resources_read"]});
    let world = World::with_servers(json!({"s": {"command": "x", "toolFilter": filter}}));
    let server = world.servers.add("x", &["a:b", "a.b", "delete"]);
    server.lock().answers = [("resources/list", json!({"resources": []}))].into();
    server.lock().tools.extend([
        json!({
            "name": "for_apps",
            "inputSchema": {"type": "object"},
            "_meta": {"ui": {"visibility": ["app"]}},
        }),
        json!({"name": "untyped", "inputSchema": {"properties": {}}}),
        json!({"name": "odd", "inputSchema": {"type": "string"}}),
    ]);
    let runtime = running(&world).await;

    assert_eq!(
        tool_names(&runtime).await,
        ["s__a-b", "s__a-b-2", "s__untyped", "s__resources_list"]
    );
    let seen = call(&runtime, "s__a-b-2", json!({})).await.unwrap();
    assert_eq!(seen["tool"], "a.b");

    let filtered = call(&runtime, "s__delete", json!({})).await;
    assert_fails(filtered, "no tool named");
    for (tool, reason) in [("delete", "filter"), ("for_apps", "own Apps")] {
        let outcome = runtime.call_tool("s", tool, object(json!({})), None).await;
        assert_fails(outcome, reason);
    }
    assert_eq!(runtime.inspect("s").await.unwrap().warnings.len(), 2);
    assert_eq!(server.lock().calls, ["a.b"]);
}

#[tokio::test(start_paused = true)]
async fn calls_share_one_connection_run_side_by_side_and_start_no_other_server() {
    let world = World::with_servers(json!({"a": {"command": "a"}, "b": {"command": "b"}}));
    let called = world.servers.add("a", &["t"]);
    let other = world.servers.add("b", &["t"]);
    let runtime = running(&world).await;

    let started = Instant::now();
    let calls = (0..10).map(|_| call(&runtime, "a__t", json!({"ms": 1000})));
    try_join_all(calls).await.unwrap();

    assert_eq!(started.elapsed().as_secs(), 1);
    assert_eq!(called.lock().starts, 1);
    assert_eq!(other.lock().starts, 0);
}

#[derive(Default)]
struct ProgressRecorder {
    steps: Guarded<Vec<f64>>,
}

impl CallListener for ProgressRecorder {
    fn progressed(&self, progress: Progress) {
        self.steps.lock().push(progress.progress);
    }
}

#[tokio::test(start_paused = true)]
async fn progress_keeps_a_call_alive_and_silence_cancels_it() {
    let world = World::with_servers(json!({"s": {"command": "x", "requestTimeoutMs": 1000}}));
    let server = world.servers.add("x", &["t"]);
    let runtime = running(&world).await;

    let recorder = Arc::new(ProgressRecorder::default());
    let arguments = object(json!({"ms": 900, "steps": 3}));
    let with_progress = runtime.call("s__t", arguments, Some(recorder.clone()));
    with_progress.await.unwrap();
    assert_eq!(*recorder.steps.lock(), [1.0, 2.0, 3.0]);

    let silent = call(&runtime, "s__t", json!({"ms": 1100})).await;
    assert_fails(silent, "within 1 s");
    assert_eq!(server.lock().calls, ["t", "t", "cancelled"]);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_crashed_its_server_is_not_repeated() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let server = world.servers.add("x", &["pay", "next"]);
    let runtime = running(&world).await;

    let crashed = call(&runtime, "s__pay", json!({"crash": true})).await;
    assert_fails(crashed, "crashed");
    call(&runtime, "s__next", json!({})).await.unwrap();
    assert_eq!(server.lock().calls, ["pay", "next"]);
}

#[tokio::test(start_paused = true)]
async fn a_failing_or_slow_server_holds_up_nobody_and_joins_later() {
    let world = World::with_servers(json!({
        "down": {"command": "down"},
        "slow": {"command": "slow"},
        "up": {"command": "up"},
    }));
    let down = world.servers.add("down", &["t"]);
    down.lock().is_down = true;
    world.servers.add("slow", &["t"]).lock().start_ms = 20_000;
    world.servers.add("up", &["t"]);
    let runtime = running(&world).await;

    let started = Instant::now();
    assert_eq!(tool_names(&runtime).await, ["up__t"]);
    assert_eq!(tool_names(&runtime).await, ["up__t"]);
    assert_eq!(started.elapsed().as_secs(), 5, "only the first list waits");

    pass(60_000).await;
    assert!((5..=7).contains(&down.lock().starts), "the pauses double");
    down.lock().is_down = false;
    pass(61_000).await;
    assert_eq!(tool_names(&runtime).await, ["down__t", "slow__t", "up__t"]);
}

#[tokio::test(start_paused = true)]
async fn an_edit_reconnects_only_what_it_changed_and_calls_in_flight_finish() {
    let world = World::with_servers(json!({"a": {"command": "a"}, "b": {"command": "old"}}));
    let kept = world.servers.add("a", &["t"]);
    let old = world.servers.add("old", &["t"]);
    world.servers.add("new", &["t"]);
    let runtime = running(&world).await;
    runtime.catalog().await;

    let edit = async {
        save(
            &world,
            "a",
            json!({"command": "a", "requestTimeoutMs": 9000}),
        )
        .await;
        save(&world, "b", json!({"command": "new"})).await;
    };
    let (in_flight, ()) = tokio::join!(call(&runtime, "b__t", json!({"ms": 3000})), edit);
    assert_eq!(in_flight.unwrap()["server"], "old");
    let next = call(&runtime, "b__t", json!({})).await;
    assert_eq!(next.unwrap()["server"], "new");
    assert_eq!(kept.lock().starts, 1);
    assert!(old.lock().clients().is_empty());

    world.config.replace(json!({"mcp": {"servers": 7}}));
    pass(1000).await;
    let names = tool_names(&runtime).await;
    assert_eq!(names, ["a__t", "b__t"], "the last good config stays");
}

#[tokio::test(start_paused = true)]
async fn an_idle_server_stops_and_a_changed_list_is_read_again() {
    let world = World::default();
    world.config.replace(json!({"mcp": {
        "sessionIdleTtlMs": 10_000,
        "servers": {"s": {"command": "x"}},
    }}));
    let server = world.servers.add("x", &["t"]);
    let runtime = running(&world).await;
    call(&runtime, "s__t", json!({"ms": 30_000})).await.unwrap();

    server.lock().tools[0]["name"] = "u".into();
    let list_changed = "notifications/tools/list_changed";
    server.lock().notify(list_changed, json!({}));
    assert_eq!(tool_names(&runtime).await, ["s__u"]);

    pass(11_000).await;
    assert_eq!(tool_names(&runtime).await, ["s__u"]);
    assert!(server.lock().clients().is_empty(), "listing starts nothing");
    call(&runtime, "s__u", json!({})).await.unwrap();
    assert_eq!(server.lock().starts, 2);
}
