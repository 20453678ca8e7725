//! The public index, and servers that are shown to a person before they are saved.

use std::collections::HashMap;
use std::sync::Arc;

use openclaw_mcp_core::{
    self as mcp, IndexInput, IndexMatches, IndexSource, NewServer, Probing, Saved,
    ServerDefinition, SnippetOptions,
};

use crate::{Cancellation, OpenClawMcp, Result, forward};

/// How to make an entry of a record of the index.
#[derive(Default, uniffi::Record)]
pub struct IndexOptions {
    /// The way to run the server. The default is the first that the record has.
    #[uniffi(default)]
    pub source: Option<IndexSource>,
    /// The values that the record needs, by the names of its inputs.
    #[uniffi(default)]
    pub values: HashMap<String, String>,
}

/// A server of a draft.
#[derive(uniffi::Record)]
pub struct DraftedServer {
    /// Its key in `mcp.servers`.
    pub name: String,
    /// What would run or be called, for a person to approve. Nothing in it is masked.
    pub preview: Vec<String>,
    /// What the user should know about how the entry was made.
    pub notes: Vec<String>,
}

/// New servers. What is saved is what `servers` has shown, even if the index changes meanwhile.
#[derive(uniffi::Object)]
pub struct Draft {
    mcp: mcp::OpenClawMcp,
    servers: Vec<NewServer>,
}

#[uniffi::export]
impl Draft {
    /// What would be saved.
    pub fn servers(&self) -> Vec<DraftedServer> {
        let drafted = |new_server: &NewServer| DraftedServer {
            name: new_server.name.clone(),
            preview: new_server.preview(),
            notes: new_server.notes.clone(),
        };
        self.servers.iter().map(drafted).collect()
    }

    /// Saves all of the servers or none.
    #[uniffi::method(default(cancellation = None))]
    pub async fn add(
        &self,
        probing: Probing,
        cancellation: Option<Arc<Cancellation>>,
    ) -> Result<Vec<Saved>> {
        let servers = self.servers.clone();
        forward!(cancellation, mcp = self.mcp => mcp.add_servers(servers, probing).await)
    }
}

impl OpenClawMcp {
    fn draft_of(&self, servers: Vec<NewServer>) -> Draft {
        let mcp = self.inner.clone();
        Draft { mcp, servers }
    }
}

#[uniffi::export]
impl OpenClawMcp {
    /// Searches the public index of servers.
    #[uniffi::method(default(cancellation = None))]
    pub async fn search_index(
        &self,
        words: String,
        cancellation: Option<Arc<Cancellation>>,
    ) -> Result<IndexMatches> {
        forward!(cancellation, mcp = self.inner => mcp.search_index(&words).await)
    }

    /// The values that a record of the index needs, and that the options do not give.
    #[uniffi::method(default(options = None))]
    pub async fn index_inputs(
        &self,
        id: String,
        options: Option<IndexOptions>,
    ) -> Result<Vec<IndexInput>> {
        let IndexOptions { source, values } = options.unwrap_or_default();
        let record = forward!(mcp = self.inner => mcp.index_record(&id, source).await)?;
        Ok(record.missing_values(&values))
    }

    /// The server that the public index has under `ID` or `ID@VERSION`.
    #[uniffi::method(default(options = None))]
    pub async fn draft_from_index(
        &self,
        name: String,
        id: String,
        options: Option<IndexOptions>,
    ) -> Result<Draft> {
        let IndexOptions { source, values } = options.unwrap_or_default();
        let server = forward!(mcp = self.inner => {
            let record = mcp.index_record(&id, source).await?;
            mcp.server_from_index(&name, &record, &values).await
        })?;
        Ok(self.draft_of(vec![server]))
    }

    /// The servers of a snippet in any client's format.
    #[uniffi::method(default(options = None))]
    pub async fn draft_from_snippet(
        &self,
        text: String,
        options: Option<SnippetOptions>,
    ) -> Result<Draft> {
        let servers = forward!(mcp = self.inner => {
            mcp.servers_in_snippet(&text, &options.unwrap_or_default()).await
        })?;
        Ok(self.draft_of(servers))
    }

    /// One server, given as JSON. Saving it finds out its transport, and whether it needs OAuth.
    pub fn draft(&self, name: String, definition: String) -> Result<Draft> {
        let definition = ServerDefinition::from_json(&definition)?;
        Ok(self.draft_of(vec![NewServer::new(name, definition)]))
    }
}
