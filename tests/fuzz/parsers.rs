//! Fuzzes what we parse or edit ourselves.
//!
//! `FUZZ_SUBJECT` chooses the subject. Each one checks a property besides not panicking.
#![no_main]

mod adding;
mod daemon;
mod sync;

use std::path::Path;
use std::sync::LazyLock;

use futures::{FutureExt, stream};
use openclaw_mcp_adapters::internal::wire::Message;
use openclaw_mcp_adapters::internal::wire::events::Events;
use openclaw_mcp_core::internal::{json5_text, text};
use openclaw_mcp_core::ports::GatewayEvent;
use openclaw_mcp_core::testing::{World, definition, options};
use openclaw_mcp_core::{Client, ImportOutcome, REDACTED, Secrets, content_security_policy};
use serde_json::{Value, json};

static SUBJECT: LazyLock<fn(&str)> = LazyLock::new(chosen_subject);

libfuzzer_sys::fuzz_target!(|input: &str| SUBJECT(input));

fn chosen_subject() -> fn(&str) {
    match std::env::var("FUZZ_SUBJECT").unwrap_or_default().as_str() {
        "edits" => edits,
        "variables" => variables,
        "redaction" => redaction,
        "importers" => importers,
        "events" => events,
        "frames" => frames,
        "csp" => csp,
        "snippets" => adding::snippets,
        "index" => adding::index_records,
        "sync" => sync::merge,
        "daemon" => daemon::socket,
        other => panic!("FUZZ_SUBJECT names no subject: {other}"),
    }
}

fn run<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap()
        .block_on(work)
}

/// Any file that can be read can be edited. An edit checks its own result.
fn edits(input: &str) {
    let Ok(Value::Object(before)) = json5_text::parse(Path::new(""), input) else {
        return;
    };
    // The edit removes one key, changes another and adds a third.
    let keys: Vec<String> = before.keys().cloned().collect();
    let mut after = before.clone();
    if let Some(first) = keys.first() {
        after.shift_remove(first);
    }
    if let Some(value) = after.values_mut().next() {
        *value = json!([value, 1]);
    }
    after.insert("added".into(), json!({"a": [1]}));

    // The editor may refuse a stray byte-order mark or Unicode line separator.
    let may_be_refused = input.contains(['\u{feff}', '\u{2028}', '\u{2029}']);
    let edited = json5_text::edit(Path::new(""), input, &before, &after);
    assert!(edited.is_ok() || may_be_refused);
    json5_text::lines_of(input, &[&keys]);
}

/// Moving secrets to `.env` never changes what a server is started with.
fn variables(input: &str) {
    let (value, dotenv) = input.split_once('|').unwrap_or((input, ""));
    let server = json!({"command": "x", "args": [value], "env": {"API_KEY": value}});
    let world = World::with_servers(json!({"s": server}));
    world.host.set_file("/home/user/.openclaw/.env", dotenv);
    let mcp = world.mcp();
    let for_launch = options(json!({"launchDirectory": "/d"}));
    let move_secrets = options(json!({"moveSecrets": true}));
    run(async {
        let before = mcp.project(Client::ClaudeCode, &for_launch).await.unwrap();
        // A move that is refused must change nothing either.
        let _ = mcp.doctor(&move_secrets).await;
        if !before.servers.is_empty() {
            let after = mcp.project(Client::ClaudeCode, &for_launch).await.unwrap();
            assert_eq!(before.config, after.config);
        }
    });
}

/// What is shown masked and sent back is what was saved.
fn redaction(input: &str) {
    text::without_secrets(input);
    let words: Vec<&str> = input.split('|').collect();
    let saved = json!({"command": "x", "args": words, "env": {words[0]: words.last()}});
    let world = World::with_servers(json!({"s": saved}));
    let mcp = world.mcp();
    run(async {
        let shown = mcp.show("s", Secrets::Masked).await.unwrap();
        let outcome = mcp.set("s", definition(shown.into())).await;
        assert!(outcome.is_ok() || input.contains(REDACTED));
    });
    assert_eq!(world.saved()["s"], saved);
}

/// An import saves only valid entries, and a second one adds nothing.
fn importers(input: &str) {
    let from_file = options(json!({"file": "/f"}));
    for client in Client::sources() {
        let world = World::default();
        world.host.set_file("/f", input);
        let mcp = world.mcp();
        run(async {
            if mcp.import(client, &from_file).await.is_err() {
                return;
            }
            assert_eq!(mcp.status().await.unwrap().issues, []);
            for server in mcp.import(client, &from_file).await.unwrap().servers {
                assert!(server.outcome != ImportOutcome::Added);
            }
        });
    }
}

/// The messages of an event stream do not depend on how its bytes arrive.
fn events(input: &str) {
    let read_in_chunks_of = |size| {
        let chunks: Vec<_> = input
            .as_bytes()
            .chunks(size)
            .map(|chunk| Ok(chunk.to_vec().into()))
            .collect();
        let mut events = Events::new(stream::iter(chunks));
        let mut messages = Vec::new();
        while let Some(text) = events.next("message").now_or_never().unwrap().unwrap() {
            messages.extend(Message::parse_all(&text));
        }
        messages
    };
    assert_eq!(read_in_chunks_of(1), read_in_chunks_of(4096));
}

/// A frame's name and payload are what a full parse finds.
fn frames(input: &str) {
    let input = &text::well_formed(input);
    let Some(event) = GatewayEvent::of_frame(input) else {
        return;
    };
    if let Ok(whole @ Value::Object(_)) = serde_json::from_str::<Value>(input) {
        assert_eq!(whole["event"].as_str(), Some(event.name()));
        assert_eq!(whole["payload"], event.payload().to_value());
    }
}

/// A declared origin adds no directive and no keyword.
fn csp(input: &str) {
    let origins: Vec<&str> = input.split('|').collect();
    let policy = content_security_policy(&json!({"connectDomains": origins}));
    assert_eq!(policy.matches([';', ',']).count(), 10);

    let sources = policy
        .split("; ")
        .find_map(|directive| directive.strip_prefix("connect-src "))
        .unwrap();
    if sources == "'none'" {
        return;
    }
    for source in sources.split(' ') {
        assert!(source.contains("://"));
        assert!(!source.contains('\''));
        assert!(source.bytes().all(|byte| byte.is_ascii_graphic()));
    }
}
