//! The enabled servers of one state of the configuration.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{Context, Names, Upstream};
use crate::Result;
use crate::config::Config;
use crate::definition::{ResolvedServer, ServerDefinition};

/// One enabled server.
#[derive(Clone)]
pub(crate) struct EnabledServer {
    pub name: String,
    /// The first part of its tools' names.
    pub safe_name: String,
    /// An error if its definition is invalid.
    pub upstream: Result<Arc<Upstream>>,
}

/// In file order, by name.
#[derive(Default)]
pub(crate) struct ServerSet(pub IndexMap<String, EnabledServer>);

impl Config {
    /// The enabled servers, each with its own outcome. `only` selects some by name, unless it is empty.
    pub(crate) fn enabled_servers(&self, only: &[String]) -> Vec<(String, Result<ResolvedServer>)> {
        let is_wanted = |(name, entry): &(&String, &serde_json::Value)| {
            (only.is_empty() || only.contains(name))
                && ServerDefinition::of_entry(entry)
                    .is_none_or(|definition| definition.is_enabled())
        };
        self.servers()
            .iter()
            .filter(is_wanted)
            .map(|(name, entry)| (name.clone(), self.resolve_saved(name, entry)))
            .collect()
    }
}

impl ServerSet {
    /// The server_set that follows this one. It takes over each connection that still serves its server.
    pub(crate) fn succeeded_by(
        &self,
        context: &Arc<Context>,
        servers: Vec<(String, Result<ResolvedServer>)>,
        has_apps: bool,
    ) -> Self {
        // A server keeps its prefix, or a client's call could reach another after an edit.
        let mut names = Names::default();
        servers
            .iter()
            .filter_map(|(name, _)| self.0.get(name))
            .for_each(|member| names.reserve(&member.safe_name));
        let member = |(name, server): (String, Result<ResolvedServer>)| {
            let kept = self
                .0
                .get(&name)
                .and_then(|member| member.upstream.clone().ok());
            let upstream = match (server, kept) {
                (Ok(server), Some(kept))
                    if kept.has_apps == has_apps && kept.server().connects_like(&server) =>
                {
                    kept.redefine(server);
                    Ok(kept)
                }
                // An entry that is broken in the middle of an edit keeps its last good definition.
                (Err(_), Some(kept)) => Ok(kept),
                (server, _) => server.map(|server| Upstream::new(context, server, has_apps)),
            };
            let safe_name = self.0.get(&name).map_or_else(
                || names.claim_server(&name),
                |member| member.safe_name.clone(),
            );
            (
                name.clone(),
                EnabledServer {
                    safe_name,
                    name,
                    upstream,
                },
            )
        };
        Self(servers.into_iter().map(member).collect())
    }

    pub(crate) fn upstreams(&self) -> impl Iterator<Item = &Arc<Upstream>> {
        self.0
            .values()
            .filter_map(|member| member.upstream.as_ref().ok())
    }
}
