//! Fuzzes the merge of the registry into a client's file.

use openclaw_mcp_core::testing::{World, options};
use openclaw_mcp_core::{SyncOutcome, SyncedFile};
use serde_json::json;

use crate::run;

const FILE: &str = "/f";
const CLIENTS: [&str; 5] = ["cursor", "codex", "vscode", "opencode", "zed"];

async fn sync(world: &World, client: &str, remove: bool) -> SyncedFile {
    let settings = options(json!({"clients": [client], "file": FILE, "remove": remove}));
    world.mcp().sync(&settings).await.unwrap().files.remove(0)
}

fn users_own_entries(file: &SyncedFile) -> Vec<&str> {
    file.entries
        .iter()
        .filter(|entry| entry.outcome == SyncOutcome::KeptOwn)
        .map(|entry| entry.name.as_str())
        .collect()
}

/// A file that is refused stays as it is. In any other, a second run writes nothing, and the
/// user's entries outlast ours.
pub fn merge(input: &str) {
    for client in CLIENTS {
        let world = World::with_servers(json!({"ours": {"command": "/x", "env": {"K": "v"}}}));
        world.host.set_file(FILE, input);
        run(async {
            let first = sync(&world, client, false).await;
            let written = world.host.file(FILE).unwrap();
            if first.problem.is_some() {
                assert_eq!(written, input);
                return;
            }

            let second = sync(&world, client, false).await;
            assert_eq!(second.problem, None);
            assert_eq!(world.host.file(FILE).unwrap(), written);

            assert_eq!(sync(&world, client, true).await.problem, None);
            let third = sync(&world, client, false).await;
            assert_eq!(users_own_entries(&third), users_own_entries(&first));
        });
    }
}
