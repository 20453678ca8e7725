//! Fuzzes what a client writes to the daemon's socket.

use std::time::Duration;

use openclaw_mcp_adapters::internal::serve_connection;
use openclaw_mcp_core::Daemon;
use openclaw_mcp_core::testing::World;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::run;

const PIPE_BYTES: usize = 1 << 20;

/// Sends the lines on a new connection, and gives what the daemon wrote.
async fn exchange(daemon: &Daemon, lines: &str) -> String {
    let (mut to_daemon, input) = tokio::io::duplex(PIPE_BYTES);
    let (output, mut from_daemon) = tokio::io::duplex(PIPE_BYTES);
    let streams = (Box::new(input) as _, Box::new(output) as _);
    tokio::spawn(serve_connection(daemon.clone(), streams));
    for line in lines.split_inclusive('\n') {
        // The daemon closes the connection at a line that it does not understand.
        let _ = to_daemon.write_all(line.as_bytes()).await;
        // The clock is paused, so this returns once the daemon has nothing left to do.
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    drop(to_daemon);
    let mut written = String::new();
    from_daemon.read_to_string(&mut written).await.unwrap();
    written
}

/// The daemon writes one JSON value a line, and still serves the next client.
pub fn socket(input: &str) {
    let world = World::default();
    world.servers.add("x", &["do"]);
    run(async {
        let daemon = world.mcp().daemon().await.unwrap();
        tokio::spawn(daemon.run());
        for line in exchange(&daemon, input).await.lines() {
            serde_json::from_str::<Value>(line).unwrap();
        }
        let status = exchange(&daemon, "{\"Status\":{\"id\":1}}\n").await;
        assert!(status.contains("\"Servers\""), "{status}");
        daemon.close().await;
    });
}
