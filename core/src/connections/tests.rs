use std::sync::Arc;

use futures::future::try_join_all;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::base::sync::Guarded;
use crate::testing::{World, assert_fails, definition, object, options, pass};
use crate::{CallListener, Progress, Result, Runtime};

async fn running(world: &World) -> Runtime {
    let runtime = world
        .mcp()
        .runtime(options(json!({"catalogWaitMs": 5000})))
        .await
        .unwrap();
    let upkeep = runtime.clone();
    tokio::spawn(async move { upkeep.run().await });
    pass(1).await;
    runtime
}

async fn names(runtime: &Runtime) -> Vec<String> {
    runtime
        .catalog()
        .await
        .tools
        .into_iter()
        .map(|tool| tool.name)
        .collect()
}

async fn call(runtime: &Runtime, name: &str, arguments: Value) -> Result<Value> {
    Ok(runtime
        .call(name, object(arguments), None)
        .await?
        .to_value()["structuredContent"]
        .take())
}

#[tokio::test(start_paused = true)]
async fn what_the_catalog_hides_cannot_be_called() {
    let world = World::with_servers(
        json!({"s": {"command": "x", "toolFilter": {"exclude": ["del*", "resources_read"]}}}),
    );
    let server = world.servers.add("x", &["a:b", "a.b", "delete"]);
    server
        .lock()
        .answers
        .insert("resources/list", json!({"resources": []}));
    server.lock().tools.extend([
        json!({"name": "for_apps", "inputSchema": {"type": "object"}, "_meta": {"ui": {"visibility": ["app"]}}}),
        json!({"name": "untyped", "inputSchema": {"properties": {}}}),
        json!({"name": "odd", "inputSchema": {"type": "string"}}),
    ]);
    let runtime = running(&world).await;
    assert_eq!(
        names(&runtime).await,
        ["s__a-b", "s__a-b-2", "s__untyped", "s__resources_list"]
    );
    assert_eq!(
        call(&runtime, "s__a-b-2", json!({})).await.unwrap()["tool"],
        "a.b"
    );
    assert_fails(
        call(&runtime, "s__delete", json!({})).await,
        "no tool named",
    );
    assert_fails(
        runtime
            .call_tool("s", "delete", object(json!({})), None)
            .await,
        "filter",
    );
    assert_fails(
        runtime
            .call_tool("s", "for_apps", object(json!({})), None)
            .await,
        "own Apps",
    );
    assert_eq!(runtime.inspect("s").await.unwrap().warnings.len(), 2);
    assert_eq!(server.lock().calls, ["a.b"]);
}

#[tokio::test(start_paused = true)]
async fn calls_share_one_connection_run_side_by_side_and_start_no_other_server() {
    let world = World::with_servers(json!({"a": {"command": "a"}, "b": {"command": "b"}}));
    let (a, b) = (
        world.servers.add("a", &["t"]),
        world.servers.add("b", &["t"]),
    );
    let (runtime, started) = (running(&world).await, Instant::now());
    try_join_all((0..10).map(|_| call(&runtime, "a__t", json!({"ms": 1000}))))
        .await
        .unwrap();
    assert_eq!(
        (
            started.elapsed().as_secs(),
            a.lock().starts,
            b.lock().starts
        ),
        (1, 1, 0)
    );
}

#[tokio::test(start_paused = true)]
async fn progress_keeps_a_call_alive_and_silence_cancels_it() {
    struct Steps(Guarded<Vec<f64>>);

    impl CallListener for Steps {
        fn progressed(&self, progress: Progress) {
            self.0.lock().push(progress.progress);
        }
    }

    let world = World::with_servers(json!({"s": {"command": "x", "requestTimeoutMs": 1000}}));
    let (server, runtime) = (world.servers.add("x", &["t"]), running(&world).await);
    let steps = Arc::new(Steps(Guarded::default()));
    runtime
        .call(
            "s__t",
            object(json!({"ms": 900, "steps": 3})),
            Some(steps.clone()),
        )
        .await
        .unwrap();
    assert_eq!(*steps.0.lock(), [1.0, 2.0, 3.0]);
    assert_fails(
        call(&runtime, "s__t", json!({"ms": 1100})).await,
        "within 1 s",
    );
    assert_eq!(server.lock().calls, ["t", "t", "cancelled"]);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_crashed_its_server_is_not_repeated() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let (server, runtime) = (
        world.servers.add("x", &["pay", "next"]),
        running(&world).await,
    );
    assert_fails(
        call(&runtime, "s__pay", json!({"crash": true})).await,
        "crashed",
    );
    call(&runtime, "s__next", json!({})).await.unwrap();
    assert_eq!(server.lock().calls, ["pay", "next"]);
}

#[tokio::test(start_paused = true)]
async fn a_failing_or_slow_server_holds_up_nobody_and_joins_later() {
    let world = World::with_servers(
        json!({"down": {"command": "down"}, "slow": {"command": "slow"}, "up": {"command": "up"}}),
    );
    let [down, slow, _] = ["down", "slow", "up"].map(|name| world.servers.add(name, &["t"]));
    (down.lock().is_down, slow.lock().start_ms) = (true, 20_000);
    let (runtime, started) = (running(&world).await, Instant::now());
    assert_eq!(
        (names(&runtime).await, names(&runtime).await.len()),
        (vec!["up__t".into()], 1)
    );
    assert_eq!(started.elapsed().as_secs(), 5);

    pass(60_000).await;
    assert!((5..=7).contains(&down.lock().starts), "the pauses double");
    down.lock().is_down = false;
    pass(61_000).await;
    assert_eq!(names(&runtime).await, ["down__t", "slow__t", "up__t"]);
}

#[tokio::test(start_paused = true)]
async fn an_edit_reconnects_only_what_it_changed_and_calls_in_flight_finish() {
    let world = World::with_servers(json!({"a": {"command": "a"}, "b": {"command": "old"}}));
    let [a, old, _] = ["a", "old", "new"].map(|name| world.servers.add(name, &["t"]));
    let runtime = running(&world).await;
    runtime.catalog().await;
    let edit = async {
        world
            .mcp()
            .set(
                "a",
                definition(json!({"command": "a", "requestTimeoutMs": 9000})),
            )
            .await
            .unwrap();
        world
            .mcp()
            .set("b", definition(json!({"command": "new"})))
            .await
            .unwrap();
    };
    assert_eq!(
        tokio::join!(call(&runtime, "b__t", json!({"ms": 3000})), edit)
            .0
            .unwrap()["server"],
        "old"
    );
    assert_eq!(
        call(&runtime, "b__t", json!({})).await.unwrap()["server"],
        "new"
    );
    assert_eq!((a.lock().starts, old.lock().clients().len()), (1, 0));

    world.config.replace(json!({"mcp": {"servers": 7}}));
    pass(1000).await;
    assert_eq!(
        names(&runtime).await,
        ["a__t", "b__t"],
        "the last good config stays"
    );
}

#[tokio::test(start_paused = true)]
async fn an_idle_server_stops_and_a_changed_list_is_read_again() {
    let world = World::default();
    world
        .config
        .replace(json!({"mcp": {"sessionIdleTtlMs": 10_000, "servers": {"s": {"command": "x"}}}}));
    let (server, runtime) = (world.servers.add("x", &["t"]), running(&world).await);
    call(&runtime, "s__t", json!({"ms": 30_000})).await.unwrap();
    server.lock().tools[0]["name"] = "u".into();
    server
        .lock()
        .notify("notifications/tools/list_changed", json!({}));
    assert_eq!(names(&runtime).await, ["s__u"]);

    pass(11_000).await;
    assert_eq!(
        (names(&runtime).await.len(), server.lock().clients().len()),
        (1, 0),
        "listing starts nothing"
    );
    call(&runtime, "s__u", json!({})).await.unwrap();
    assert_eq!(server.lock().starts, 2);
}
