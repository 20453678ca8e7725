//! The methods of a draft of new servers.

use openclaw_mcp_core::{Probing, Saved};

use crate::draft::{Draft, DraftedServer};
use crate::table::table;

table!((draft: Draft, _) {
    /// What would be saved.
    servers() -> Vec<DraftedServer> {
        draft.servers.iter().map(DraftedServer::of).collect()
    }

    /// Saves all of the servers or none, after a probe unless that is skipped.
    add(probing: Option<Probing>) -> Vec<Saved> {
        let Draft { mcp, servers } = draft;
        mcp.add_servers(servers.clone(), probing.unwrap_or(Probing::First)).await?
    }
});
