//! Benchmarks what runs for each message, each call and each command.
//!
//! Run it with `cargo bench -p openclaw-mcp-bench`.
#![expect(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

use std::hint::black_box;
use std::path::Path;

use criterion::Criterion;
use openclaw_mcp_adapters::internal::wire::{self, Message};
use openclaw_mcp_core::display::without_secrets;
use openclaw_mcp_core::internal::json5_text;
use openclaw_mcp_core::ports::GatewayEvent;
use openclaw_mcp_core::testing::{World, object};
use serde_json::{Value, json};

fn decode_gateway_frame(criterion: &mut Criterion) {
    // A Gateway sends the session's whole row with each message, and many of its fields are empty.
    let row: Value = (0..64)
        .map(|n| (format!("sessionField{n}"), "x".repeat(n % 2 * 30)))
        .collect();
    let payload = json!({
        "sessionKey": "k",
        "message": {"role": "user", "content": "word ".repeat(40)},
        "row": row,
        "session": row,
    });
    let frame = json!({"type": "event", "event": "session.message", "seq": 1, "payload": payload});
    let frame = frame.to_string();
    criterion.bench_function("decode a Gateway frame", |bencher| {
        bencher.iter(|| GatewayEvent::of_frame(black_box(&frame)).unwrap())
    });
}

fn relay_result(criterion: &mut Criterion) {
    let result = json!({"content": [{"type": "text", "text": "word ".repeat(200)}]});
    let line = json!({"jsonrpc": "2.0", "id": 1, "result": result}).to_string();
    let relay = || match Message::parse(black_box(&line)) {
        Some(Message::Response { id, reply }) => wire::response(&id, &reply),
        other => panic!("{other:?}"),
    };
    criterion.bench_function("relay a result of 1 KB", |bencher| bencher.iter(relay));
}

fn redact(criterion: &mut Criterion) {
    let line = "GET https://user:pw@example.com/?page=2&token=abc failed: Bearer abc was refused\n";
    let printed = line.repeat(12);
    criterion.bench_function("redact 1 KB", |bencher| {
        bencher.iter(|| without_secrets(black_box(&printed)))
    });
}

fn hundred_servers() -> World {
    let server = json!({
        "command": "npx",
        "args": ["-y", "server"],
        "env": {"API_KEY": "${API_KEY}"},
    });
    let servers = (0..100).map(|n| (format!("s{n}"), server.clone()));
    World::with_servers(servers.collect())
}

fn status(criterion: &mut Criterion) {
    let mcp = hundred_servers().mcp();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    criterion.bench_function("status of 100 servers", |bencher| {
        bencher.iter(|| runtime.block_on(mcp.status()).unwrap())
    });
}

fn edit(criterion: &mut Criterion) {
    let before = hundred_servers().config.document();
    let mut after = before.clone();
    after["mcp"]["servers"]["s50"]["enabled"] = false.into();

    let file = format!("{before:#}");
    let before = object(before);
    let after = object(after);
    criterion.bench_function("edit one of 100 servers", |bencher| {
        bencher.iter(|| json5_text::edit(Path::new(""), &file, &before, &after).unwrap())
    });
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    decode_gateway_frame(&mut criterion);
    relay_result(&mut criterion);
    redact(&mut criterion);
    status(&mut criterion);
    edit(&mut criterion);
    criterion.final_summary();
}
