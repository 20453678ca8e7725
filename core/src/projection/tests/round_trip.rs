use proptest::prelude::*;
use serde_json::{Value, json};

use crate::Client;
use crate::projection::json_clients::without_blanks;
use crate::projection::merge::toml_as_json;
use crate::testing::{World, options, seeded};

/// Whatever could end a string, a key, a table or an argument.
const HOSTILE: &str =
    r#"[x-z]([\\"'\[\]{}=.,#; `\n\t\x00\x1b\x7fé🦀\u{2028}]|\$\(x\)|"""|--){0,6}[x-z]"#;

/// A definition with all that the client can express.
fn any_definition(client: Client) -> impl Strategy<Value = Value> {
    let has = move |clients: &[Client]| clients.contains(&client);
    let pairs = || prop::collection::btree_map(HOSTILE, HOSTILE, 0..3);
    let parts = (
        any::<bool>(),
        HOSTILE,
        prop::collection::vec(HOSTILE, 0..3),
        pairs(),
        1000..99_999_u32,
        any::<bool>(),
    );
    parts.prop_map(move |(is_remote, text, args, pairs, timeout, is_sse)| {
        // A header's name has no room for most of them.
        let usable = |name: String| if is_remote { name.replace(|c: char| !c.is_ascii_alphanumeric(), "-") } else { name };
        let mut pairs: Value = pairs.into_iter().map(|(name, value)| (usable(name), value)).collect();
        if client != Client::ClaudeDesktop {
            pairs["K"] = "${K}".into();
        }
        let mut entry = if is_remote && client != Client::ClaudeDesktop {
            json!({"url": "https://h/mcp", "transport": if is_sse && client != Client::Codex { "sse" } else { "streamable-http" }, "headers": pairs})
        } else {
            let cwd = has(&[Client::Codex, Client::Gemini, Client::Vscode]).then(|| format!("/{text}"));
            json!({"command": text, "args": args, "env": pairs, "cwd": cwd})
        };
        entry["requestTimeoutMs"] = json!(has(&[Client::Codex, Client::Gemini, Client::ClaudeCode]).then_some(timeout));
        entry["toolFilter"] = json!(has(&[Client::Codex, Client::Gemini]).then(|| json!({"exclude": [text]})));
        if client == Client::Codex {
            (entry["connectionTimeoutMs"], entry["supportsParallelToolCalls"]) = (timeout.into(), true.into());
            entry["codex"] = json!({"defaultToolsApprovalMode": "prompt"});
        }
        without_blanks(entry).into()
    })
}

fn any_registry(clients: &'static [Client]) -> impl Strategy<Value = (Client, Value)> {
    let servers = |client| {
        prop::collection::btree_map(HOSTILE, any_definition(client), 1..3)
            .prop_map(move |all| (client, json!(all)))
    };
    prop::sample::select(clients).prop_flat_map(servers)
}

fn run<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .unwrap()
        .block_on(work)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn export_then_import_keeps_all_that_the_client_can_express((client, servers) in any_registry(&Client::TARGETS[1..])) {
        let world = World::with_servers(servers.clone());
        run(async {
            let projection = world.mcp().project(client, &options(json!({"reveal": true}))).await.unwrap();
            world.mcp().write_projection(&projection, None).await.unwrap();
            world.config.replace(json!({}));
            world.mcp().import(client, &Default::default()).await.unwrap();
        });
        prop_assert_eq!(world.saved(), servers);
    }

    #[test]
    fn hostile_text_stays_one_argument_of_codex((client, servers) in any_registry(&[Client::Codex])) {
        let world = World::with_servers(servers);
        world.host.set_variable("K", "v");
        let projection = run(async { world.mcp().project(client, &options(json!({"launchDirectory": "/f"}))).await.unwrap() });
        let read = |text: &str| toml_as_json(text.parse::<toml_edit::DocumentMut>().unwrap().as_item());
        prop_assert_eq!((projection.arguments.len(), read(&projection.arguments[1])), (2, read(&projection.config)));
    }
}
