//! Servers that are shown to a person before they are saved.

use std::collections::HashMap;

use openclaw_mcp_core::{IndexSource, NewServer, OpenClawMcp};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// It stays in Rust, so that what is saved is what was shown, and its secrets do not come back.
pub struct Draft {
    pub mcp: OpenClawMcp,
    pub servers: Vec<NewServer>,
}

/// How to make an entry of a record of the index.
#[derive(Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields)]
pub struct IndexOptions {
    /// The way to run the server. The default is the first that the record has.
    pub source: Option<IndexSource>,
    /// The values that the record needs, by the names of its inputs.
    pub values: HashMap<String, String>,
}

/// A server of a draft.
#[derive(Serialize, TS)]
pub struct DraftedServer {
    /// Its key in `mcp.servers`.
    name: String,
    /// What would run or be called, for a person to approve. Nothing in it is masked.
    preview: Vec<String>,
    /// What the user should know about how the entry was made.
    notes: Vec<String>,
}

impl DraftedServer {
    pub fn of(new_server: &NewServer) -> Self {
        Self {
            name: new_server.name.clone(),
            preview: new_server.preview(),
            notes: new_server.notes.clone(),
        }
    }
}
