//! Feeds what we parse or edit ourselves. `FUZZ_SUBJECT` chooses which; each checks a property besides not panicking.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use futures::{FutureExt, stream};
use openclaw_mcp_adapters::wire::Message;
use openclaw_mcp_adapters::wire::events::Events;
use openclaw_mcp_core::ports::GatewayEvent;
use openclaw_mcp_core::testing::{World, definition, options};
use openclaw_mcp_core::{
    Client, ImportOutcome, Secrets, content_security_policy, json5_text, text,
};
use serde_json::{Value, json};

static SUBJECT: LazyLock<fn(&str)> =
    LazyLock::new(
        || match std::env::var("FUZZ_SUBJECT").unwrap_or_default().as_str() {
            "edits" => edits,
            "variables" => variables,
            "redaction" => redaction,
            "importers" => importers,
            "events" => events,
            "frames" => frames,
            "csp" => csp,
            other => panic!("FUZZ_SUBJECT names no subject: {other}"),
        },
    );

libfuzzer_sys::fuzz_target!(|input: &str| SUBJECT(input));

fn run<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .unwrap()
        .block_on(work)
}

/// Any file that can be read can be edited, unless it has a stray byte-order mark or Unicode line separator.
/// An edit checks its own result.
fn edits(input: &str) {
    let Ok(Value::Object(before)) = json5_text::parse(Path::new(""), input) else {
        return;
    };
    let mut after = before.clone();
    after
        .keys()
        .next()
        .cloned()
        .map(|first| after.shift_remove(&first));
    after
        .values_mut()
        .take(1)
        .for_each(|value| *value = json!([value, 1]));
    after.insert("added".into(), json!({"a": [1]}));
    assert!(
        json5_text::edit(Path::new(""), input, &before, &after).is_ok()
            || input.contains(['\u{feff}', '\u{2028}', '\u{2029}'])
    );
    json5_text::lines_of(input, &[&before.keys().cloned().collect::<Vec<_>>()]);
}

/// Moving secrets to `.env` never changes what a server is started with.
fn variables(input: &str) {
    let (value, dotenv) = input.split_once('|').unwrap_or((input, ""));
    let world = World::with_servers(
        json!({"s": {"command": "x", "args": [value], "env": {"API_KEY": value}}}),
    );
    world.host.set_file("/home/user/.openclaw/.env", dotenv);
    run(async {
        let launch = async || {
            world
                .mcp()
                .project(
                    Client::ClaudeCode,
                    &options(json!({"launchDirectory": "/d"})),
                )
                .await
                .unwrap()
        };
        let before = launch().await;
        let _ = world
            .mcp()
            .doctor(&options(json!({"moveSecrets": true})))
            .await;
        assert!(before.servers.is_empty() || before.config == launch().await.config);
    });
}

/// What is shown masked and sent back is what was saved.
fn redaction(input: &str) {
    text::without_secrets(input);
    let words: Vec<_> = input.split('|').collect();
    let saved = json!({"command": "x", "args": words, "env": {words[0]: words.last()}});
    let world = World::with_servers(json!({"s": saved}));
    run(async {
        let shown = world.mcp().show("s", Secrets::Masked).await.unwrap();
        if world
            .mcp()
            .set("s", definition(shown.into()))
            .await
            .is_err()
        {
            assert!(input.contains(openclaw_mcp_core::REDACTED));
        }
    });
    assert_eq!(world.saved()["s"], saved);
}

/// An import saves only valid entries, and a second one changes nothing.
fn importers(input: &str) {
    for client in Client::SOURCES {
        let world = World::default();
        world.host.set_file("/f", input);
        run(async {
            let import = async || {
                world
                    .mcp()
                    .import(client, &options(json!({"file": "/f"})))
                    .await
            };
            if import().await.is_ok() {
                assert_eq!(world.mcp().status().await.unwrap().issues, []);
                assert!(
                    import()
                        .await
                        .unwrap()
                        .servers
                        .iter()
                        .all(|server| server.outcome != ImportOutcome::Added)
                );
            }
        });
    }
}

/// The messages of an event stream do not depend on how its bytes arrive.
fn events(input: &str) {
    let read = |size| {
        let chunks: Vec<_> = input
            .as_bytes()
            .chunks(size)
            .map(|chunk| Ok(chunk.to_vec().into()))
            .collect();
        let mut events = Events::new(stream::iter(chunks));
        let texts = std::iter::from_fn(|| events.next("message").now_or_never().unwrap().unwrap());
        texts
            .flat_map(|text| Message::parse_all(&text))
            .collect::<Vec<_>>()
    };
    assert_eq!(read(1), read(4096));
}

/// A frame's payload is what a full parse finds.
fn frames(input: &str) {
    let input = &text::well_formed(input);
    let event = GatewayEvent::of_frame(input);
    if let (Some(event), Ok(whole @ Value::Object(_))) =
        (event, serde_json::from_str::<Value>(input))
    {
        assert_eq!(
            (whole["event"].as_str(), &whole["payload"]),
            (Some(event.name()), &event.payload().to_value())
        );
    }
}

/// A declared origin adds no directive and no keyword.
fn csp(input: &str) {
    let policy =
        content_security_policy(&json!({"connectDomains": input.split('|').collect::<Vec<_>>()}));
    let sources = policy
        .split("; ")
        .find_map(|directive| directive.strip_prefix("connect-src "))
        .unwrap();
    assert_eq!(policy.matches([';', ',']).count(), 10);
    assert!(
        sources == "'none'"
            || sources.split(' ').all(|source| source.contains("://")
                && source
                    .bytes()
                    .all(|byte| byte.is_ascii_graphic() && byte != b'\''))
    );
}
