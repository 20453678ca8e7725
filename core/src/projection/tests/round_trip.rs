//! Property tests: hostile text survives an export and an import.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::parse_toml;
use crate::projection::Client;
use crate::projection::document::without_blanks;
use crate::testing::{World, options, seeded};

/// Whatever could end a string, a key, a table or an argument.
const HOSTILE: &str =
    r#"[x-z]([\\"'\[\]{}=.,#; `\n\t\x00\x1b\x7fé🦀\u{2028}]|\$\(x\)|"""|--){0,6}[x-z]"#;

/// The random parts of a definition.
#[derive(Debug)]
struct Parts {
    is_remote: bool,
    is_sse: bool,
    text: String,
    args: Vec<String>,
    pairs: BTreeMap<String, String>,
    timeout_ms: u32,
}

prop_compose! {
    fn any_parts()(
        is_remote in any::<bool>(),
        is_sse in any::<bool>(),
        text in HOSTILE,
        args in prop::collection::vec(HOSTILE, 0..3),
        pairs in prop::collection::btree_map(HOSTILE, HOSTILE, 0..3),
        timeout_ms in 31_000..99_999_u32,
    ) -> Parts {
        Parts { is_remote, is_sse, text, args, pairs, timeout_ms }
    }
}

/// A definition with all that the client can express.
fn definition_for(client: Client, parts: Parts) -> Value {
    use Client::{
        ClaudeCode, ClaudeDesktop, Cline, Codex, Gemini, Mcporter, Opencode, Vscode, Windsurf, Zed,
    };
    let mut pairs = json!({});
    for (mut name, value) in parts.pairs {
        if parts.is_remote {
            // HTTP allows few of the hostile characters in a header's name.
            name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        }
        pairs[name] = value.into();
    }
    if !matches!(client, ClaudeDesktop | Zed) {
        pairs["K"] = "${K}".into();
    }

    let mut entry = json!({});
    if parts.is_remote && client != ClaudeDesktop {
        let is_sse =
            parts.is_sse && !matches!(client, Codex | Zed | Windsurf | Opencode | Mcporter);
        entry["url"] = "https://h/mcp".into();
        entry["transport"] = if is_sse { "sse" } else { "streamable-http" }.into();
        entry["headers"] = pairs;
    } else {
        entry["command"] = json!(parts.text);
        entry["args"] = json!(parts.args);
        entry["env"] = pairs;
        if matches!(
            client,
            Codex | Gemini | Vscode | Opencode | Mcporter | Cline
        ) {
            entry["cwd"] = format!("/{}", parts.text).into();
        }
    }
    if matches!(client, Codex | Gemini | ClaudeCode | Zed | Cline) {
        let whole_seconds = parts.timeout_ms / 1000 * 1000;
        let counts_seconds = matches!(client, Zed | Cline);
        entry["requestTimeoutMs"] = json!(if counts_seconds {
            whole_seconds
        } else {
            parts.timeout_ms
        });
    }
    if matches!(client, Codex | Gemini | Opencode) {
        entry["connectionTimeoutMs"] = parts.timeout_ms.into();
    }
    if matches!(client, Codex | Gemini | Windsurf | Mcporter) {
        entry["toolFilter"] = json!({"exclude": [parts.text]});
    }
    if client == Codex {
        entry["supportsParallelToolCalls"] = true.into();
        entry["codex"] = json!({"defaultToolsApprovalMode": "prompt"});
    }
    without_blanks(entry).into()
}

fn any_registry(clients: Vec<Client>) -> impl Strategy<Value = (Client, Value)> {
    let servers = |client| {
        let definition = any_parts().prop_map(move |parts| definition_for(client, parts));
        prop::collection::btree_map(HOSTILE, definition, 1..3)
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
    fn export_then_import_keeps_all_that_the_client_can_express(
        (client, servers) in any_registry(Client::sources()),
    ) {
        let world = World::with_servers(servers.clone());
        world.host.set_variable("K", "v");
        run(async {
            let mcp = world.mcp();
            let reveal = options(json!({"reveal": true}));
            let projection = mcp.project(client, &reveal).await.unwrap();
            mcp.write_projection(&projection, None).await.unwrap();
            world.config.replace(json!({}));
            mcp.import(client, &Default::default()).await.unwrap();
        });
        prop_assert_eq!(world.saved(), servers);
    }

    #[test]
    fn hostile_text_stays_one_argument_of_codex(
        (client, servers) in any_registry(vec![Client::Codex]),
    ) {
        let world = World::with_servers(servers);
        world.host.set_variable("K", "v");
        let launch = options(json!({"launchDirectory": "/f"}));
        let projection = run(async { world.mcp().project(client, &launch).await.unwrap() });
        prop_assert_eq!(projection.arguments.len(), 2);
        prop_assert_eq!(parse_toml(&projection.arguments[1]), parse_toml(&projection.config));
    }
}
