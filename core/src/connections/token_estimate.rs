//! About how much of a model's context some tools take up.

use std::collections::HashMap;

use super::{Runtime, ServerCatalog};
use crate::definition::ResolvedServer;
use crate::{RawJson, Result};

/// The usual rule of thumb. Each model has a tokenizer of its own, so no count is exact for all.
const BYTES_PER_TOKEN: usize = 4;

impl ServerCatalog {
    /// Counts what clients show a model of each offered tool: name, description and input schema.
    pub(super) fn estimated_tokens(&self, server: &ResolvedServer) -> u32 {
        let mut bytes = 0;
        for tool in &self.tools {
            if !tool.is_for_models || !server.allows_tool(&tool.name) {
                continue;
            }
            bytes += tool.name.len() + tool.description.len();
            if let Some(schema) = tool.definition.get::<RawJson>("inputSchema") {
                // The schema is written anew, so that a server's white space does not count.
                bytes += schema.to_value().to_string().len();
            }
        }
        u32::try_from(bytes.div_ceil(BYTES_PER_TOKEN)).unwrap_or(u32::MAX)
    }
}

impl Runtime {
    /// About how many tokens the offered tools of these servers cost a model, by server.
    ///
    /// It starts nothing. A server whose tools are neither known nor stored is left out.
    pub async fn known_token_costs(&self, servers: &[String]) -> Result<HashMap<String, u32>> {
        self.follow_config().await?;
        let enabled = self.server_set();
        let mut costs = HashMap::new();
        for name in servers {
            let Some(upstream) = enabled.upstream(name) else {
                continue;
            };
            let catalog = match upstream.known_catalog() {
                Some(catalog) => Some(catalog),
                None => upstream.last_stored_catalog().await.map(Into::into),
            };
            if let Some(catalog) = catalog {
                costs.insert(name.clone(), catalog.estimated_tokens(&upstream.server()));
            }
        }
        Ok(costs)
    }
}
