//! Tests of servers that crash, hang or change, and of files that go missing.

use futures::future::join;
use serde_json::json;
use tokio::time::Instant;

use super::{call, running, save, tool_names};
use crate::testing::{World, assert_fails, pass};

#[tokio::test(start_paused = true)]
async fn restarts_after_crashes_back_off_until_a_call_is_answered() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    world.servers.add("x", &["t"]);
    let runtime = running(&world).await;
    let milliseconds_for = async |arguments| {
        let started = Instant::now();
        let _outcome = call(&runtime, "s__t", arguments).await;
        started.elapsed().as_millis()
    };
    for full_pause_ms in [0, 0, 0, 1000, 2000, 4000] {
        let taken_ms = milliseconds_for(json!({"crash": true})).await;
        let expected = full_pause_ms * 9 / 10..full_pause_ms + 50;
        assert!(expected.contains(&taken_ms), "{taken_ms} ms");
    }
    call(&runtime, "s__t", json!({})).await.unwrap();
    milliseconds_for(json!({"crash": true})).await;
    assert!(milliseconds_for(json!({})).await < 50);
}

#[tokio::test(start_paused = true)]
async fn only_a_server_that_also_ignores_a_ping_is_restarted() {
    for (ping_ms, expected_starts) in [(0, 1), (60_000, 2)] {
        let world = World::with_servers(json!({"s": {"command": "x", "requestTimeoutMs": 1000}}));
        let server = world.servers.add("x", &["t"]);
        server.lock().answer_ms = ping_ms;
        let runtime = running(&world).await;
        for _ in 0..2 {
            assert_fails(call(&runtime, "s__t", json!({"ms": 5000})).await, "1 s");
        }
        pass(7000).await;
        call(&runtime, "s__t", json!({})).await.unwrap();
        assert_eq!(server.lock().starts, expected_starts);
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_process_waits_for_the_old_one_to_end() {
    let world = World::with_servers(json!({"s": {"command": "old"}}));
    let old = world.servers.add("old", &["t"]);
    let new = world.servers.add("new", &["t"]);
    let runtime = running(&world).await;
    let edit_and_call = async {
        pass(100).await;
        save(&world, "s", json!({"command": "new"})).await;
        pass(1000).await;
        let seen = call(&runtime, "s__t", json!({})).await.unwrap();
        assert_eq!(seen["server"], "new");
        assert!(old.lock().clients().is_empty());
    };
    let (in_flight, ()) = join(call(&runtime, "s__t", json!({"ms": 4000})), edit_and_call).await;
    assert_eq!(in_flight.unwrap()["server"], "old");
    assert_eq!(new.lock().starts, 1);
}

#[tokio::test(start_paused = true)]
async fn closing_ends_a_server_that_is_still_starting() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let server = world.servers.add("x", &["t"]);
    server.lock().start_ms = 20_000;
    let runtime = running(&world).await;
    let started = Instant::now();
    let close = async {
        pass(1000).await;
        runtime.close().await;
    };
    let (outcome, ()) = join(call(&runtime, "s__t", json!({})), close).await;
    assert_fails(outcome, "was closed");
    assert_eq!(started.elapsed().as_secs(), 1);
    pass(30_000).await;
    assert!(server.lock().clients().is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_env_file_counts_as_empty_only_after_five_seconds() {
    let path = "/home/user/.openclaw/.env";
    let world = World::with_servers(json!({"s": {"command": "x", "env": {"KEY": "${KEY}"}}}));
    world.host.set_file(path, "KEY=value");
    let server = world.servers.add("x", &["t"]);
    let runtime = running(&world).await;
    assert_eq!(tool_names(&runtime).await, ["s__t"]);

    // The second absence gets five seconds of its own.
    for _ in 0..2 {
        world.host.set_file(path, "");
        pass(4000).await;
        call(&runtime, "s__t", json!({})).await.unwrap();
        world.host.set_file(path, "KEY=value");
        pass(1000).await;
    }
    assert_eq!(server.lock().starts, 1);

    world.host.set_file(path, "");
    pass(6500).await;
    assert_fails(call(&runtime, "s__t", json!({})).await, "KEY");
}

#[tokio::test(start_paused = true)]
async fn a_search_follows_the_catalog_and_tools_have_a_token_estimate() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let server = world.servers.add("x", &["read_file", "send_mail"]);
    let runtime = running(&world).await;
    let found = runtime.search_tools("mails").await.tools;
    assert_eq!(found.len(), 1);
    assert_eq!(found[0].name, "s__send_mail");
    // Each tool has a name of 9 bytes and a schema of 17.
    assert_eq!(
        runtime.inspect("s").await.unwrap().estimated_tokens,
        Some(13)
    );

    server.lock().tools.pop();
    server
        .lock()
        .notify("notifications/tools/list_changed", json!({}));
    assert!(runtime.search_tools("mails").await.tools.is_empty());
}
