//! What runs for each message, each call and each command:   cargo bench -p openclaw-mcp-bench
#![expect(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

use std::hint::black_box;
use std::path::Path;

use criterion::Criterion;
use openclaw_mcp_adapters::wire::{self, Message};
use openclaw_mcp_core::ports::GatewayEvent;
use openclaw_mcp_core::testing::{World, object};
use openclaw_mcp_core::{json5_text, text};
use serde_json::{Value, json};

fn messages(criterion: &mut Criterion) {
    let row: Value = (0..64)
        .map(|n| (format!("sessionField{n}"), "x".repeat(n % 2 * 30)))
        .collect();
    let payload = json!({"sessionKey": "k", "message": {"role": "user", "content": "word ".repeat(40)}, "row": row, "session": row});
    let frame = json!({"type": "event", "event": "session.message", "seq": 1, "payload": payload})
        .to_string();
    criterion.bench_function("decode a Gateway frame", |bencher| {
        bencher.iter(|| GatewayEvent::of_frame(black_box(&frame)).unwrap())
    });

    let line =
        json!({"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": "word ".repeat(200)}]}})
            .to_string();
    let relay = || match Message::parse(black_box(&line)) {
        Some(Message::Response { id, reply }) => wire::response(&id, &reply),
        other => panic!("{other:?}"),
    };
    criterion.bench_function("relay a result of 1 KB", |bencher| bencher.iter(relay));

    let printed =
        "GET https://user:pw@example.com/?page=2&token=abc failed: Bearer abc was refused\n"
            .repeat(12);
    criterion.bench_function("redact 1 KB", |bencher| {
        bencher.iter(|| text::without_secrets(black_box(&printed)))
    });
}

fn registry(criterion: &mut Criterion) {
    let server =
        json!({"command": "npx", "args": ["-y", "server"], "env": {"API_KEY": "${API_KEY}"}});
    let world = World::with_servers(
        (0..100)
            .map(|n| (format!("s{n}"), server.clone()))
            .collect(),
    );
    let (mcp, threads) = (
        world.mcp(),
        tokio::runtime::Builder::new_current_thread()
            .build()
            .unwrap(),
    );
    criterion.bench_function("status of 100 servers", |bencher| {
        bencher.iter(|| threads.block_on(mcp.status()).unwrap())
    });

    let (before, mut after) = (world.config.document(), world.config.document());
    after["mcp"]["servers"]["s50"]["enabled"] = false.into();
    let (file, before, after) = (format!("{before:#}"), object(before), object(after));
    criterion.bench_function("edit one of 100 servers", |bencher| {
        bencher.iter(|| json5_text::edit(Path::new(""), &file, &before, &after).unwrap())
    });
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    messages(&mut criterion);
    registry(&mut criterion);
    criterion.final_summary();
}
